#include "verify/declared_repetition.hpp"

namespace collrun::runner {

void DeclaredRepetition::spoil_outputs(bool is_mine) {
  const std::uint64_t key = random_();
  std::vector<Span> spans = declared_.poison();
  for (Span& span : spans) {
    const std::uint64_t size = find_type(declared_.operands().extent(0, span.first >> operand_shift).type)->bytes;
    span.data += mix(key, span.first) % (span.count / size) * size;
    span.count = size;
  }
  if (is_mine) call_.buffers().checker().fill(call_.pattern(), spans);
}

void DeclaredRepetition::set_probes() { feeds_on_itself_ ? call_.rewrite_inputs() : spoil_outputs(true); }

void DeclaredRepetition::check_probes() {
  // Judging takes far longer than a sample, so large outputs are judged only now and then. The last check sees a
  // spoiled element that no call has mended.
  constexpr std::uint64_t judged_bytes = 1 << 20;
  const std::uint64_t bytes = std::max<std::uint64_t>(declared_.operands().packed_bytes(true), 1);
  if (random_() % bytes < judged_bytes && !feeds_on_itself_) call_.check_results();
}

void DeclaredRepetition::prepare_probing() {
  declared_.preload();
  call_.buffers().operand_store().judge_log();
}

void DeclaredRepetition::probe_each_call(int rounds, bool is_on_one_rank, const std::function<void()>& launch) {
  const collrun_team& team = call_.buffers().rank().team;
  const bool in_place = call_.spec().in_place;
  if (is_on_one_rank && (team.size == 1 || in_place)) return;
  const std::uint64_t capacity = call_.buffers().operand_store().log_capacity(declared_.operands());
  for (std::uint64_t round = 0; round < std::min(static_cast<std::uint64_t>(rounds), capacity); ++round) {
    if (!in_place && (round % 2 == 0 || is_on_one_rank)) {
      launch();
      spoil_outputs(!is_on_one_rank ||
                    static_cast<int>(random_() % static_cast<std::uint64_t>(team.size)) == team.rank);
    } else {
      call_.fill(call_.call_number());
    }
    launch();
    call_.check();
  }
}

}  // namespace collrun::runner
