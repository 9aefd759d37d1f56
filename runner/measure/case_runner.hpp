// Visits cases for process 0, which alone decides how often, and tells the supervisor what each visit found.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "measure/visit.hpp"
#include "plan/selection.hpp"

namespace collrun::runner {

class CaseRunner {
 public:
  CaseRunner(Stage& stage, const std::vector<Case>& cases, const Selection& selection);

  [[nodiscard]] const std::vector<Case>& cases() const { return cases_; }
  [[nodiscard]] Batch batch(std::size_t index) const;
  /// Whether the case was wrong, or its algorithm declined. It is not run again.
  [[nodiscard]] bool is_void(std::size_t index) const { return states_[index].is_void; }
  Stage& stage() { return stage_; }
  Link& link() { return stage_.world().link(); }

  /// From here on the records go to `sink`, or with null to the supervisor.
  using Sink = std::function<void(std::string_view kind, nlohmann::ordered_json record)>;
  void divert(Sink sink) { sink_ = std::move(sink); }

  /// On process 0. Returns the seconds of all the samples, or nothing if the case is void.
  std::optional<double> run(std::size_t index, std::uint64_t samples);
  /// On process 0, last.
  void release_others();
  /// On every other process, until then.
  void serve();

 private:
  struct Order {
    std::uint64_t index;
    std::uint64_t samples;
  };
  struct State {
    std::uint64_t visits = 0;
    bool is_void = false;
  };

  std::optional<double> carry_out(const Order& order);
  void send(std::string_view kind, nlohmann::ordered_json record);

  Stage& stage_;
  const std::vector<Case>& cases_;
  const Selection& selection_;
  std::vector<State> states_;
  Visitor visitor_{stage_};
  Sink sink_;
};

}  // namespace collrun::runner
