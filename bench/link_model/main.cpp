// Prints the link model's tables, in Markdown.
#include <array>
#include <cstdio>
#include <exception>
#include <map>
#include <string>
#include <tuple>

#include "link_model/model.hpp"
#include "link_model/published.hpp"

namespace collrun::link_model {
namespace {

constexpr std::uint64_t kib = 1024;
constexpr std::uint64_t mib = kib * kib;
constexpr std::array gpu_counts{8, 16, 72};

class Curves {
 public:
  const Curve& of(std::string_view collective, std::string_view name, int ranks) {
    return known_.try_emplace({collective, name, ranks}, protocol(collective, name), ranks).first->second;
  }

 private:
  std::map<std::tuple<std::string_view, std::string_view, int>, Curve> known_;
};

/// The kernels that an `auto` chooses among, in the order of their sizes.
struct Family {
  const char* plugin;
  const char* collective;
  std::vector<const char*> kernels;
};

const std::array<Family, 5>& families() {
  static const std::array<Family, 5> table{{
      {"ar_lsa", "allreduce", {"sentinel one-shot", "sentinel two-shot", "two-shot"}},
      {"ar_multimem", "allreduce", {"sentinel one-shot", "sentinel two-shot", "multicast"}},
      {"reduce", "reduce", {"flagged", "sliced"}},
      {"alltoallv", "alltoallv", {"flagged", "direct, pulled"}},
      {"reducescatter", "reducescatter", {"flagged", "pulled"}},
  }};
  return table;
}

std::string size_text(std::uint64_t bytes) {
  return bytes % mib == 0 ? std::to_string(bytes / mib) + " MiB" : std::to_string((bytes + kib / 2) / kib) + " KiB";
}

std::string text(std::string_view view) { return std::string(view); }

void print_constants() {
  std::puts("| a call waits for | base, us | GB/s | origin of the base |\n|---|--:|--:|---|");
  for (const Cost& cost : cost_table) {
    std::printf("| %s | %.1f | %.0f | %s |\n", text(cost.name).c_str(), cost.base_microseconds,
                cost.gigabytes_per_second, text(cost.origin).c_str());
  }
}

void print_counts(Curves& curves) {
  std::puts("\n**Counted** bytes on the busiest link: a multiple of the message, plus signals for each block.\n");
  std::puts("| collective | kernel | 8 ranks | 16 ranks | 72 ranks |\n|---|---|--:|--:|--:|");
  for (const Protocol& one : all_protocols()) {
    std::printf("| %s | %s |", text(one.collective).c_str(), text(one.name).c_str());
    for (const int ranks : gpu_counts) {
      const Curve& curve = curves.of(one.collective, one.name, ranks);
      std::printf(" %.4gM + %.0f |", curve.bytes_per_message_byte(), curve.bytes_per_block());
    }
    std::puts("");
  }
}

void print_predictions(Curves& curves) {
  std::puts("\n**Predicted, not measured:** microseconds for each plugin's best kernel.\n");
  std::puts("| plugin | GPUs | 1 KiB | 64 KiB | 1 MiB | 16 MiB | 256 MiB | last kernel wins from |");
  std::puts("|---|--:|--:|--:|--:|--:|--:|--:|");
  for (const Family& family : families()) {
    for (const int ranks : gpu_counts) {
      std::printf("| `%s` | %d |", family.plugin, ranks);
      const Curve& last = curves.of(family.collective, family.kernels.back(), ranks);
      for (const std::uint64_t bytes : {kib, 64 * kib, mib, 16 * mib, 256 * mib}) {
        double best = last.microseconds(bytes);
        for (const char* name : family.kernels) {
          best = std::min(best, curves.of(family.collective, name, ranks).microseconds(bytes));
        }
        std::printf(" %.*f |", best < 100 ? 1 : 0, best);
      }
      std::uint64_t from = 0;
      for (std::size_t index = 0; index + 1 < family.kernels.size(); ++index) {
        from = std::max(from, crossover(curves.of(family.collective, family.kernels[index], ranks), last));
      }
      std::printf(" %s: %s |\n", family.kernels.back(), size_text(from).c_str());
    }
  }
}

void print_errors(Curves& curves) {
  std::puts("\n**The error** against allreduces that others have published for 8 H100 GPUs, in microseconds.\n");
  std::puts("| published | modelled as | size | theirs | predicted | error | source |\n|---|---|--:|--:|--:|--:|---|");
  for (const Published& one : published_table) {
    const double predicted =
        one.own_overhead + curves.of("allreduce", one.kernel, published_ranks).microseconds(one.kibibytes * kib);
    std::printf("| %s | %s%s | %s | %.1f | %.2f | %+.1f%%%s | %s |\n", text(one.subject).c_str(),
                text(one.kernel).c_str(), one.own_overhead != 0 ? ", and their overhead" : "",
                size_text(one.kibibytes * kib).c_str(), one.microseconds, predicted,
                100 * (predicted / one.microseconds - 1), one.fitted ? " (fitted)" : "", text(one.source).c_str());
  }
}

}  // namespace
}  // namespace collrun::link_model

int main(int argc, char** /*argv*/) try {
  using namespace collrun::link_model;
  if (argc > 1) {
    std::fputs("link_model takes no arguments. It predicts the kernels' times on 8, 16 and 72 GPUs.\n", stderr);
    return 6;
  }
  Curves curves;
  print_constants();
  print_counts(curves);
  print_predictions(curves);
  print_errors(curves);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "link_model: %s.\n", error.what());
  return 1;
}
