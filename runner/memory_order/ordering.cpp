#include "memory_order/ordering.hpp"

#include <utility>

namespace collrun::runner::memory_order {
namespace {

constexpr std::uint32_t whole_warp = UINT32_MAX;

/// Adds accesses of the same block or cluster, which need no fence.
void add_local(Predecessors& predecessors, const Clock& accesses) {
  predecessors.executed |= accesses;
  predecessors.acquired |= accesses;
}

}  // namespace

Predecessors& Predecessors::operator|=(const Predecessors& other) {
  executed |= other.executed;
  released_on_gpu |= other.released_on_gpu;
  released |= other.released;
  acquired |= other.acquired;
  proxy_fenced |= other.proxy_fenced;
  return *this;
}

Predecessors& Predecessors::operator|=(const Clock& accesses) {
  return *this |= Predecessors{accesses, accesses, accesses, accesses, accesses};
}

Ordering::Ordering(std::size_t ranks, std::pmr::memory_resource& memory)
    : store_{memory}, streams_(ranks), threads_(&memory) {
  for (Stream& stream : streams_) stream.before = shared({});
}

SharedPredecessors Ordering::shared(Predecessors predecessors) const {
  return share(std::move(predecessors), store_.memory);
}

void Ordering::begin_step(std::uint32_t rank, const Step& step, Time now) {
  Stream& stream = streams_[rank];
  Predecessors ended = *stream.before;
  ended |= Clock({rank}, Level::rank, now, store_);
  for (Thread* const thread : stream.threads) {
    leave_barrier(*thread);
    ended |= *thread->before;
    if (stream.lets_dependents_launch) launch_dependents(*thread, now - 1);
    thread->before.reset();
  }
  ended.acquired |= ended.released;
  ended.proxy_fenced |= ended.executed;
  if (!stream.lets_dependents_launch && !stream.is_in_callers_step) stream.before_dependents = ended;

  Stream next{.steps = stream.steps + 1, .is_in_callers_step = step.is_callers, .before = shared(ended)};
  next.start = step.is_dependent_launch ? shared(stream.before_dependents) : next.before;
  next.before_dependents = step.is_callers ? stream.before_dependents : Predecessors(*next.start);
  stream = std::move(next);
}

Ordering::Thread& Ordering::resume(const Event& event) {
  Stream& stream = streams_[event.rank];
  const auto [entry, is_new] =
      stream.blocks.try_emplace(event.block, Block{block_count_, std::pmr::vector<Thread*>(&store_.memory)});
  block_count_ += is_new ? 1 : 0;
  Block& block = entry->second;
  if (event.thread >= block.threads.size()) block.threads.resize(event.thread + 1U);
  Thread*& thread = block.threads[event.thread];
  if (thread == nullptr) {
    const Path path{event.rank, block.number, event.thread / 32U, event.thread % 32U};
    thread = &threads_.emplace_back(Thread{path, stream.steps - 1, event.block, stream.start});
    stream.threads.push_back(thread);
  }
  leave_barrier(*thread);
  return *thread;
}

void Ordering::arrive_at_barrier(Thread& thread, const Event& event, Operation operation, Time now) {
  const bool is_of_warp = operation == Operation::warp_barrier;
  const std::array key{thread.path[1], is_of_warp ? thread.path[2] : event.extra, is_of_warp ? event.extra : 0};
  std::shared_ptr<Barrier>& open = streams_[thread.rank()].open_barriers[key];
  if (!open) {
    const bool is_whole = is_of_warp ? event.extra == whole_warp : event.address == 0;
    const Level level = !is_whole ? Level::thread : is_of_warp ? Level::warp : Level::block;
    open = std::make_shared<Barrier>(Barrier{key, thread.path, level});
  }
  const std::shared_ptr<Barrier> barrier = open;
  barrier->joined |= *thread.before;
  if (barrier->level == Level::thread) add_local(barrier->joined, through(thread.path, Level::thread, now));
  barrier->last_arrival = now;
  if (operation != Operation::barrier_arrive) thread.waits_at = barrier;
  // Threads that only arrive may come again before any that waits has logged another event.
  if (++barrier->arrivals == event.address) complete(*barrier);
}

void Ordering::complete(Barrier& barrier) {
  if (barrier.level != Level::thread)
    add_local(barrier.joined, through(barrier.member, barrier.level, barrier.last_arrival));
  barrier.result = shared(barrier.joined);
  streams_[barrier.member[0]].open_barriers.erase(barrier.key);
}

void Ordering::leave_barrier(Thread& thread) {
  if (!thread.waits_at) return;
  if (!thread.waits_at->result) complete(*thread.waits_at);
  thread.before = thread.waits_at->result;
  thread.waits_at.reset();
}

void Ordering::acquire(Thread& thread, Scope scope) {
  if (scope < Scope::gpu) return;
  Predecessors after = *thread.before;
  after.acquired |= after.released_on_gpu.only(thread.path, Level::rank);
  if (scope == Scope::system) after.acquired |= after.released;
  thread.before = shared(std::move(after));
}

void Ordering::release(Thread& thread, Scope scope, Time now) {
  if (scope < Scope::gpu) return;
  Predecessors after = *thread.before;
  // A fence publishes the writes of its own block, and those of its GPU that have come as far as the GPU's cache.
  const Clock published = after.acquired.only(thread.path, Level::rank) |
                          after.released_on_gpu.only(thread.path, Level::rank) |
                          after.executed.only(thread.path, Level::block) | through(thread.path, Level::thread, now - 1);
  after.released_on_gpu |= published;
  if (scope == Scope::system) after.released |= published;
  thread.before = shared(std::move(after));
}

void Ordering::fence_proxies(Thread& thread, Time now) {
  Predecessors after = *thread.before;
  after.proxy_fenced |= after.executed | through(thread.path, Level::thread, now);
  thread.before = shared(std::move(after));
}

void Ordering::wait_for_previous_kernel(Thread& thread) {
  const Stream& stream = streams_[thread.rank()];
  thread.before =
      thread.before == stream.start ? stream.before : shared(Predecessors(*thread.before) |= *stream.before);
}

void Ordering::launch_dependents(Thread& thread, Time now) {
  Stream& stream = streams_[thread.rank()];
  stream.lets_dependents_launch = true;
  if (std::exchange(thread.has_let_dependents_launch, true)) return;
  (stream.before_dependents |= *thread.before) |= through(thread.path, Level::thread, now);
}

void Ordering::signal_in_shared_memory(const Thread& thread, std::uint64_t address, Time now) {
  add_local(streams_[thread.rank()].shared_flags[address / 8] |= *thread.before,
            through(thread.path, Level::thread, now));
}

void Ordering::wait_in_shared_memory(Thread& thread, std::uint64_t address) {
  thread.before = shared(Predecessors(*thread.before) |= streams_[thread.rank()].shared_flags[address / 8]);
}

SharedPredecessors Ordering::after_signal(const SharedPredecessors& before, const Thread& writer, Time time,
                                          const Predecessors& sent) {
  Predecessors after = *before;
  after.executed |= sent.executed;
  after.released_on_gpu |= sent.released_on_gpu;
  after.released |= sent.released;
  after.proxy_fenced |= sent.proxy_fenced;
  if (!after.executed.covers(writer.path, time)) after.executed |= through(writer.path, Level::thread, time);
  return shared(std::move(after));
}

}  // namespace collrun::runner::memory_order
