# Completion for collrun. The program itself says what may follow.

function __collrun_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l partial (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' $HOME/ -- $words[1])
    set -l answer ($program __complete $words[2..] "$partial" 2>/dev/null)
    switch "$answer[1]"
        case files
            set -l parts (string match --regex -- '^(--[^=]*=|)(.*)' "$partial")
            string join \n -- "$parts[2]"(__fish_complete_path "$parts[3]")
        case folders
            __fish_complete_directories "$partial"
        case '*'
            string join \n -- $answer[2..]
    end
end

complete --command collrun --no-files --arguments '(__collrun_complete)'
