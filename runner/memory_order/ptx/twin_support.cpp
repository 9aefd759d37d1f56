#include "memory_order/ptx/twin_support.hpp"

#include <fmt/format.h>

#include <cstddef>

#include "memory_order/trace.hpp"

namespace collrun::runner::memory_order {
namespace {

static_assert(offsetof(Event, site) == 8 && offsetof(Event, extra) == 12 && offsetof(Event, block) == 16 &&
              offsetof(Event, thread) == 20 && offsetof(Event, rank) == 22);

constexpr const char* preamble = R"(.version {version}
.target {target}
.address_size 64

.visible .global .align 8 .b8 {settings}[{settings_bytes}];

.func collrun_log(.reg .b64 address, .reg .b32 site, .reg .b32 extra) {{
  .reg .pred is_so;
  .reg .b32 %t<2>, block, thread, cluster;
  .reg .b64 place, limit, start, logged;
  ld.global.u64 start, [{settings}+{event_count}];
  atom.relaxed.sys.global.add.u64 place, [start], 1;
  ld.global.u64 limit, [{settings}+{capacity}];
  setp.ge.u64 is_so, place, limit;
  @is_so ret;
{find_block}{find_thread}{find_cluster}
  mov.b64 logged, address;
  setp.lt.s64 is_so, address, 0;
  @is_so mad.wide.u32 logged, cluster, 0x1000000, address;
  ld.global.u64 start, [{settings}+{events}];
  mad.lo.u64 place, place, {event_bytes}, start;
  ld.global.u32 %t0, [{settings}+{rank}];
  mad.lo.u32 thread, %t0, 0x10000, thread;
  st.global.u64 [place], logged;
  st.global.v2.u32 [place+8], {{site, extra}};
  st.global.v2.u32 [place+16], {{block, thread}};
  ret;
}}

.func (.reg .b64 result) collrun_unicast(.reg .b64 address, .reg .b32 bytes, .reg .b32 peer) {{
  .reg .pred is_so;
  .reg .b64 entry, peers, wide, offset;
  mov.b64 result, 0;
  cvt.u64.u32 wide, bytes;
  sub.u64 wide, wide, 1;
  and.b64 wide, wide, address;
  setp.ne.u64 is_so, wide, 0;
  ld.global.u64 peers, [{settings}+{peer_count}];
  cvt.u64.u32 wide, peer;
  setp.ge.or.u64 is_so, wide, peers, is_so;
  @is_so ret;
  ld.global.u64 entry, [{settings}+{multicast_table}];
next_range:
  ld.global.u64 wide, [entry];
  setp.eq.u64 is_so, wide, 0;
  @is_so ret;
  sub.u64 offset, address, wide;
  ld.global.u64 wide, [entry+8];
  add.u64 entry, entry, 16;
  setp.ge.u64 is_so, offset, wide;
  @is_so mad.lo.u64 entry, peers, 8, entry;
  @is_so bra next_range;
  mad.wide.u32 entry, peer, 8, entry;
  ld.global.u64 wide, [entry];
  add.u64 result, wide, offset;
  ret;
}}

.func collrun_stall(.reg .b32 held_block, .reg .b32 held_warp) {{
  .reg .pred is_so;
  .reg .b32 %t<2>, block, thread;
{find_block}{find_thread}
  shr.u32 thread, thread, 5;
  setp.eq.u32 is_so, block, held_block;
  setp.eq.and.u32 is_so, thread, held_warp, is_so;
  @is_so nanosleep.u32 1000000;
  ret;
}}

.visible .entry {marker}() {{
  call collrun_log, (0, {step_marker}, 0);
  ret;
}}

)";

/// Sets `result` to the linear index that special registers such as %tid and %ntid give.
std::string linear_index(std::string_view result, std::string_view index) {
  return fmt::format(
      "  mov.u32 {0}, %{1}.z; mov.u32 %t0, %n{1}.y; mov.u32 %t1, %{1}.y; mad.lo.u32 {0}, {0}, %t0, %t1;\n"
      "  mov.u32 %t0, %n{1}.x; mov.u32 %t1, %{1}.x; mad.lo.u32 {0}, {0}, %t0, %t1;\n",
      result, index);
}

}  // namespace

std::string twin_preamble(const Module& module) {
  using fmt::arg;
  return fmt::format(
      fmt::runtime(preamble), arg("version", module.version), arg("target", module.target),
      arg("settings", settings_variable), arg("settings_bytes", sizeof(TwinSettings)),
      arg("event_count", offsetof(TwinSettings, event_count)), arg("events", offsetof(TwinSettings, events)),
      arg("capacity", offsetof(TwinSettings, capacity)), arg("rank", offsetof(TwinSettings, rank)),
      arg("multicast_table", offsetof(TwinSettings, multicast_table)),
      arg("peer_count", offsetof(TwinSettings, peer_count)), arg("event_bytes", sizeof(Event)),
      arg("marker", marker_kernel), arg("step_marker", step_marker), arg("find_block", linear_index("block", "ctaid")),
      arg("find_thread", linear_index("thread", "tid")),
      arg("find_cluster", linear_index("cluster", module.compute_capability >= 90 ? "clusterid" : "ctaid")));
}

}  // namespace collrun::runner::memory_order
