// Who sends to whom in a recursive exchange of radix k among n members.
//
// k^phases members are active, and each has a number. The others are followers, each of which leaves the work to its
// leader, the next active member above it.
#pragma once

#include <cstdint>

namespace collrun::kernels::team {

class ExchangePlan {
 public:
  constexpr ExchangePlan(int members, int radix) : radix_(radix <= members ? radix : (members > 2 ? members : 2)) {
    int active = 1;
    for (; active * radix_ <= members; active *= radix_) ++phases_;
    extra_ = members - active;
    full_leaders_ = extra_ / (radix_ - 1);
  }

  constexpr int radix() const { return radix_; }
  constexpr int phases() const { return phases_; }

  /// Messages that a scratch half must hold: the followers', and in each phase one partial result and `radix` received.
  constexpr int slots() const { return radix_ - 1 + (radix_ + 1) * phases_; }

  /// An active rank is its own leader.
  constexpr int leader_of(int rank) const {
    if (rank >= last_leader()) return rank;
    const int last_of_group = rank - rank % radix_ + radix_ - 1;
    return last_of_group < last_leader() ? last_of_group : last_leader();
  }

  /// How many followers an active rank has. They are the ranks just below it.
  constexpr int followers_of(int rank) const { return rank <= last_leader() ? rank % radix_ : 0; }

  constexpr int number_of(int rank) const { return rank < last_leader() ? rank / radix_ : rank - extra_; }
  constexpr int rank_of(int number) const {
    return number < full_leaders_ ? number * radix_ + radix_ - 1 : number + extra_;
  }

 private:
  constexpr int last_leader() const { return extra_ + full_leaders_; }

  int radix_;
  int phases_ = 0;
  int extra_ = 0;
  int full_leaders_ = 0;
};

}  // namespace collrun::kernels::team
