// Allreduce through multicast, and the same kernels with a loop over peers in place of the two instructions.
#include "support/low_latency_paths.hpp"
#include "support/reduction_algorithm.hpp"

namespace {

using namespace collrun;
using namespace collrun::support;

constexpr collrun_option multicast_ranks_option =
    integer_option("multicast_ranks", "the fewest ranks for which auto takes multicast; 0 leaves it to the plugin", "0",
                   0, 72, "2,3,4");

template <Multicast multicast>
PathsBySize scalar(const Settings& /*settings*/, const Options& /*options*/) {
  const auto find = [](auto tag, const Reduction& reduction) {
    return multimem_scalar_kernel(tag, reduction, multicast);
  };
  return {{path_of(label_of(multicast), Scheme::sliced_by_element, find, multicast)}};
}

template <Multicast multicast>
PathsBySize vector(const Settings& /*settings*/, const Options& /*options*/) {
  const auto find = [](auto tag, const Reduction& reduction) {
    return multimem_vector_kernel(tag, reduction, multicast);
  };
  return {{path_of(label_of(multicast), Scheme::sliced, find, multicast)}};
}

/// Flagged words, then multicast for the types and ops that the hardware has.
template <Multicast multicast>
PathsBySize automatic(const Settings& settings, const Options& options) {
  std::int64_t fewest = options.integer(multicast_ranks_option.name);
  if (fewest == 0) fewest = settings.shares_device ? 2 : multicast_ranks_over_links;
  const bool takes_multicast = settings.ranks >= fewest;
  PathsBySize paths = low_latency_paths(settings, options, takes_multicast);
  if (takes_multicast) paths.push_back(vector<multicast>(settings, options).front());
  paths.push_back({two_shot_path()});
  return paths;
}

template <PathsBySize (*hardware)(const Settings&, const Options&),
          PathsBySize (*emulated)(const Settings&, const Options&)>
void add(Plugin& plugin, const char* name, const char* emulated_name, const char* summary,
         std::vector<collrun_option> options = {}) {
  options.insert(options.end(), {wide_from_option, staging_bytes_option});
  add_reduction_with_emulation<ReductionAlgorithm<hardware>, ReductionAlgorithm<emulated>>(
      plugin, emulated_name,
      {.name = name, .collective = COLLRUN_ALLREDUCE, .summary = summary, .options = std::move(options)});
}

}  // namespace

COLLRUN_PLUGIN(plugin, "ar_multimem", COLLRUN_VERSION) {
  constexpr Multicast hardware = Multicast::hardware;
  constexpr Multicast emulated = Multicast::emulated;
  add<scalar<hardware>, scalar<emulated>>(plugin, "scalar", "scalar_emulated", "multicast, one element at a time");
  add<vector<hardware>, vector<emulated>>(plugin, "vector", "vector_emulated", "multicast in packs of up to 16 bytes");
  std::vector<collrun_option> options = low_latency_options();
  options.push_back(multicast_ranks_option);
  add<automatic<hardware>, automatic<emulated>>(
      plugin, "auto", "auto_emulated", "multicast where it can and pays, and peer pointers elsewhere", options);
}
