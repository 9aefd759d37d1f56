# Completion for collrun. The program itself says what may follow.

function __collrun_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l partial (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' $HOME/ -- $words[1])
    set -l answer ($program __complete $words[2..] "$partial" 2>/dev/null)
    switch "$answer[1]"
        case files
            __fish_complete_path (string replace --regex -- '^--[^=]*=' '' "$partial")
        case folders
            __fish_complete_directories "$partial"
        case '*'
            string join \n -- $answer[2..]
    end
end

complete --command collrun --no-files --arguments '(__collrun_complete)'
