// How a team call ends. Every status but `ok` and `aborted` is given before any communication, alike on all members.
#pragma once

#include <cstdint>
#include <string_view>

namespace collrun::kernels::team {

enum class Status : std::uint8_t {
  ok,
  bad_team,
  bad_scope,
  null_pointer,
  misaligned,
  not_symmetric,
  overlap,
  in_place,
  not_small,
  bad_count,
  bad_root,
  bad_flag,
  bad_tile,
  small_workspace,
  aborted,
};

/// The cause and its cure, for the host to print.
constexpr std::string_view describe(Status status) {
  switch (status) {
    case Status::ok: return "ok";
    case Status::bad_team: return "the team does not exist or lacks this rank; use one that make_teams gave a member";
    case Status::bad_scope: return "the block does not divide into whole warps, or warpgroups with barriers 1 to 15";
    case Status::null_pointer: return "a buffer is null";
    case Status::misaligned: return "a buffer is not aligned for its elements";
    case Status::not_symmetric: return "a buffer does not lie within one region; pass its region to make_teams";
    case Status::overlap: return "the buffers overlap in part; make them the same or separate";
    case Status::in_place: return "this reduction cannot work in place; give it a separate destination";
    case Status::not_small: return "the message is too long for flagged words; raise flagged_limit, or call allreduce";
    case Status::bad_count: return "maxloc takes exactly one pair";
    case Status::bad_root: return "the root is not a team rank; use 0 to the team's size - 1";
    case Status::bad_flag: return "the flag is reserved; pass 0";
    case Status::bad_tile: return "the tiles need one shape, without negative extents, and positive strides";
    case Status::small_workspace: return "the scratch or the signal words are too small for this call";
    case Status::aborted:
      return "the abort word ended a wait; zero the team's state on all ranks before using it again";
  }
  return "an unknown status";
}

/// What all lanes of the group get back.
template <class Method>
struct [[nodiscard]] Result {
  Status status = Status::ok;
  Method algorithm{};  ///< The one that ran, which is not always the one asked for.

  explicit constexpr operator bool() const { return status == Status::ok; }
};

constexpr Status completed(bool arrived) { return arrived ? Status::ok : Status::aborted; }

}  // namespace collrun::kernels::team
