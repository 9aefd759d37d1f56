#include "communicator/communicator.hpp"

#include "base/mix.hpp"
#include "base/text.hpp"

namespace collrun::runner {

Communicator::Communicator(const collrun_communicator_settings* settings)
    : settings_(settings), group_(settings_), frame_(settings_.table.size) {
  try {
    group_.open_device();
    group_.device().use([this] { start(); });
  } catch (const std::exception& error) {
    group_.watch().throw_if_failed();
    group_.watch().report(fmt::format("rank {} failed: {}", settings_.table.rank, error.what()));
    throw;
  }
}

void Communicator::start() {
  offered_.emplace(settings_, group_);
  std::vector<std::string> facts = offered_->facts();
  facts.insert(facts.begin(), {"collrun " COLLRUN_VERSION, "the device " + settings_.device,
                               fmt::format("staging_bytes {}", settings_.table.staging_bytes)});
  group_.barrier();
  require_agreement(group_.processes(), facts, Exit::usage, "settings", "Give all ranks the same plugins and tuning.");
  group_.connect_devices(std::ranges::any_of(offered_->variants(), [](const Variant& variant) {
    return variant.algorithm().needs(COLLRUN_NEEDS_MULTICAST) ||
           variant.algorithm().has_trait(COLLRUN_TRAIT_USES_MULTICAST);
  }));
  for (const Variant& variant : offered_->variants()) {
    serve(variant);
    if (unserved_.contains(&variant) && offered_->was_asked_for(variant))
      group_.warn(unserved_[&variant] + ". It is left out.");
  }
  group_.drain();
  group_.barrier();
}

void Communicator::serve(const Variant& variant) {
  const Algorithm& algorithm = variant.algorithm();
  std::string reason = group_.unmet_need(algorithm);
  for (const auto& entry : served_by_variant_) {
    const Algorithm& other = entry.first->algorithm();
    if (other.plugin == algorithm.plugin &&
        (other.needs(COLLRUN_NEEDS_ONLY_INSTANCE) || algorithm.needs(COLLRUN_NEEDS_ONLY_INSTANCE))) {
      reason = "cannot have an instance beside that of " + other.full_name();
    }
  }
  if (reason.empty()) {
    const StagingArea* staging = nullptr;
    if (may_need_copies(algorithm)) {
      const Algorithm* const allocator_of = algorithm.allocator_name.empty() ? nullptr : &algorithm;
      staging = &staging_.try_emplace(algorithm.allocator_name, group_, settings_.table.staging_bytes, allocator_of)
                     .first->second;
    }
    ServedAlgorithm& served = served_.emplace_back(variant, group_, staging);
    reason = served.declined().value_or("");
    if (reason.empty()) {
      served_by_variant_[&variant] = &served;
      return;
    }
    served_.pop_back();
  }
  unserved_[&variant] = fmt::format("{}: {}", algorithm.full_name(), reason);
}

Communicator::~Communicator() {
  try {
    group_.device().use([this] {
      group_.watch().wait_for([this] { group_.device().drain(); });
      // With that word set, a plugin's `destroy` waits for no peer.
      std::atomic_ref(group_.device().words().abort_word).store(1);
      end_algorithms();
      blocks_.clear();
      staging_.clear();
    });
  } catch (const std::exception& error) {
    group_.debug(error.what());
  }
}

void Communicator::end_algorithms() {
  known_calls_.clear();
  served_by_variant_.clear();
  while (!served_.empty()) {
    std::list<ServedAlgorithm> last;
    last.splice(last.begin(), served_, std::prev(served_.end()));
    last.front().destroy();
  }
}

void Communicator::act(const std::function<void()>& action) {
  const std::scoped_lock lock(mutex_);
  if (is_closed_) fail(Exit::usage, "the communicator is closed.");
  RankWatch& watch = group_.watch();
  watch.throw_if_failed();
  has_begun_ = false;
  try {
    group_.device().use(action);
  } catch (const std::exception& error) {
    const auto* const failure = dynamic_cast<const Failure*>(&error);
    const bool is_refusal = failure != nullptr && failure->code() == Exit::usage;
    if (is_refusal && !has_begun_) throw;
    // A plugin's error may only follow from a peer's.
    watch.throw_if_failed();
    watch.report(fmt::format("rank {} failed: {}", settings_.table.rank, error.what()));
    if (is_refusal) throw Failure(Exit::error, error.what());
    throw;
  }
}

Communicator::KnownCall& Communicator::known_call(const collrun_request& request) {
  constexpr std::size_t max_known_calls = 2048;
  if (request.collective == nullptr) fail(Exit::usage, "the request names no collective.");
  const auto* const bytes = reinterpret_cast<const char*>(&request);
  key_.assign(bytes + offsetof(collrun_request, type), bytes + offsetof(collrun_request, reserved));
  key_.append(request.collective).append(1, '\0').append(request.parameters != nullptr ? request.parameters : "");
  if (const auto known = known_calls_.find(key_); known != known_calls_.end()) return known->second;
  if (known_calls_.size() >= max_known_calls) known_calls_.clear();
  return known_calls_.emplace(key_, KnownCall{{request, offered_->collective_named(request.collective), group_.team()}})
      .first->second;
}

const Route& Communicator::route_of(KnownCall& known, const PlacedRequest& placed, bool is_captured) {
  Route& route = known.routes[(placed.is_in_place ? 1 : 0) + (placed.is_symmetric ? 2 : 0) + (is_captured ? 4 : 0)];
  if (route.algorithm != nullptr) return route;
  CallSpec call = known.geometry.spec;
  call.in_place = placed.is_in_place;
  call.memory = placed.is_symmetric ? COLLRUN_MEMORY_SYMMETRIC : COLLRUN_MEMORY_PLAIN;
  call.graph = is_captured;
  std::vector<std::string> reasons;
  for (const Variant* variant : offered_->candidates(call, known.geometry.swept_bytes())) {
    const auto served = served_by_variant_.find(variant);
    route = served != served_by_variant_.end() ? served->second->route_for(known.geometry, call)
                                               : Route{.text = unserved_.at(variant)};
    if (route.algorithm != nullptr) return route;
    reasons.push_back(route.text);
  }
  fail(Exit::usage, "no algorithm takes {}. {}.", known.geometry.text(), join(reasons, ". "));
}

void Communicator::launch(const collrun_request& request) {
  act([this, &request] {
    RankDevice& device = group_.device();
    RankWatch& watch = group_.watch();
    KnownCall& known = known_call(request);
    const PlacedRequest placed(request, known.geometry, blocks_);
    const auto what = [&] { return known.geometry.text(); };
    if (known.geometry.moves_nothing()) return watch.begin_step(known.geometry.digest, what);
    const std::uint64_t capture = device.capture_of(request.stream);
    const Route& route = route_of(known, placed, capture != 0);
    stream_order_.put_next_call_on(device, request.stream, capture);
    has_begun_ = true;
    watch.begin_step(mix(placed.digest, capture != 0 ? 1 : 0), what);
    const auto make_call = [&] { route.algorithm->launch(placed, route, frame_); };
    try {
      watch.wait_for(std::ref(make_call));
      if (settings_.is_on_cpu()) watch.throw_if_failed();
    } catch (...) {
      if (settings_.is_on_cpu()) {
        std::atomic_ref(device.words().failed).store(1);
        device.guard(placed.outputs(), nullptr, false);
      }
      throw;
    }
    if (!settings_.is_on_cpu() && (settings_.table.flags & COLLRUN_COMMUNICATOR_UNGUARDED) == 0)
      device.guard(placed.outputs(), request.stream, capture != 0);
  });
}

std::string Communicator::describe(const collrun_request& request) {
  std::string text;
  act([&] {
    KnownCall& known = known_call(request);
    const PlacedRequest placed(request, known.geometry, blocks_);
    text = known.geometry.moves_nothing()
               ? "none, since the call moves nothing"
               : route_of(known, placed, group_.device().capture_of(request.stream) != 0).text;
  });
  return text;
}

void Communicator::synchronize() {
  act([this] { group_.drain(); });
}

void Communicator::refuse_capture(void* stream) const {
  if (group_.device().capture_of(stream) != 0)
    fail(Exit::usage, "symmetric memory cannot be allocated or freed during a capture. Do that before.");
}

void* Communicator::allocate(std::uint64_t bytes, void* stream) {
  void* memory = nullptr;
  act([&] {
    refuse_capture(stream);
    if (bytes > std::uint64_t{1} << 40U) fail(Exit::usage, "{} bytes are beyond any device's memory.", bytes);
    has_begun_ = true;
    group_.drain();
    std::unique_ptr<SymmetricBlock> block = group_.allocate(bytes);
    memory = block->shown.local;
    const CallersBlock& added = blocks_[static_cast<std::byte*>(memory)] = {std::move(block), ++block_count_};
    for (ServedAlgorithm& served : served_) served.add_allocation(added.block->shown);
    group_.barrier();
  });
  return memory;
}

void Communicator::free(void* memory, void* stream) {
  act([&] {
    refuse_capture(stream);
    const auto found = blocks_.find(static_cast<std::byte*>(memory));
    if (found == blocks_.end()) fail(Exit::usage, "{} is not the start of this communicator's memory.", memory);
    has_begun_ = true;
    group_.drain();
    group_.watch().begin_step(mix(4, found->second.number), [] { return "a free"; });
    group_.barrier();
    for (ServedAlgorithm& served : served_) served.remove_allocation(found->second.block->shown);
    group_.barrier();
    blocks_.erase(found);
  });
}

void Communicator::all_gather(const void* mine, void* all, std::uint64_t bytes) {
  act([&] {
    if (bytes > 0 && (mine == nullptr || all == nullptr)) fail(Exit::usage, "the all-gather has a null buffer.");
    has_begun_ = true;
    group_.all_gather(mine, all, bytes);
  });
}

void Communicator::close() {
  act([this] {
    has_begun_ = true;
    group_.drain();
    group_.watch().begin_step(5, [] { return "a close"; });
    group_.barrier();
    end_algorithms();
    for (auto& entry : staging_) entry.second.release();
    staging_.clear();
    is_closed_ = true;
  });
}

}  // namespace collrun::runner
