// A plugin in C++20: one class per algorithm, and a list of them. collrun/plugin.h says what each step must do.
//
//   class Ring {
//    public:
//     static collrun::Support supports(const collrun::Query& query);
//     explicit Ring(const collrun::Setup& setup);
//     void launch(const collrun_call& call);
//   };
//
//   COLLRUN_PLUGIN(plugin, "ring", "1.0") {
//     plugin.add<Ring>({.name = "simple", .collective = COLLRUN_ALLREDUCE, .device = COLLRUN_DEVICE_CUDA});
//   }
//
// These public methods are optional: prepare(call), after_capture(), group_begin() with group_end(),
// add_allocation(allocation), remove_allocation(allocation), and destroy() for clean-up that can fail. Any method may
// throw. The wrapper is compiled into the plugin, and is no part of the ABI.
#pragma once

#if __cplusplus <= 201703L
#error "collrun/plugin.hpp needs C++20. Compile this file with -std=c++20, or use collrun/plugin.h."
#endif

#include <collrun/plugin.h>
#include <collrun/allocator.hpp>
#include <collrun/collective.hpp>
#include <collrun/error.hpp>
#include <collrun/host.hpp>
#include <collrun/options.hpp>
#include <collrun/types.hpp>

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace collrun {

/// The fields of collrun_algorithm that describe it. Strings must outlive the plugin.
struct Description {
  const char* name = nullptr;
  const char* collective = nullptr;
  const char* device = nullptr;
  const char* summary = nullptr;
  std::uint64_t needs = 0;
  const char* needed_extensions = nullptr;
  std::uint64_t promises = 0;
  std::uint64_t traits = 0;
  const char* emulates = nullptr;
  std::uint64_t count_multiple = 0;
  std::uint64_t alignment_bytes = 0;
  std::uint64_t max_bytes = 0;
  double error_bound = 0;
  std::vector<collrun_option> options = {};
  std::int64_t variant = 0;  ///< Comes back in Query and Setup, so that one class can serve several algorithms.
  const collrun_allocator* allocator = nullptr;                      ///< It implies COLLRUN_NEEDS_OWN_ALLOCATOR.
  std::vector<std::pair<const char*, const void*>> extensions = {};  ///< The ids and structs that it offers the host.
};

struct Query {
  const Description& description;
  const collrun_team& team;
  const collrun_shape& shape;
  Options options;
};

/// An instance may keep `description`, `team`, `host`, `stream` and the allocations that the span points to.
struct Setup {
  const Description& description;
  const collrun_team& team;
  Host host;
  Options options;
  void* stream;
  std::uint64_t max_bytes;
  std::span<const collrun_type> types;
  std::span<const collrun_allocation* const> allocations;
  std::uint64_t later_memory = 0;

  /// Whether some call may have buffers of that memory.
  [[nodiscard]] bool may_use(collrun_memory memory) const {
    for (const collrun_allocation* allocation : allocations) {
      if (allocation->memory == memory) return true;
    }
    return (later_memory >> memory & 1U) != 0;
  }
};

struct Support {
  bool supported = false;
  std::string text;

  /// `path` goes into the row's label.
  static Support yes(std::string path = {}) { return {true, std::move(path)}; }
  static Support no(std::string reason) { return {false, std::move(reason)}; }
};

namespace detail {

/// The C functions of one algorithm class.
template <class Algorithm>
struct Bridge {
  static Algorithm& self(collrun_instance* instance) { return *reinterpret_cast<Algorithm*>(instance); }
  static const Description& description(const collrun_algorithm* algorithm) {
    return *static_cast<const Description*>(algorithm->data);
  }

  static collrun_status supports(const collrun_algorithm* algorithm, const collrun_team* team,
                                 const collrun_value* values, const collrun_shape* shape, collrun_message* message) {
    Support answer;
    const collrun_status status = guarded(message, [&] {
      answer = Algorithm::supports(Query{description(algorithm), *team, *shape, Options(*algorithm, values)});
      write_message(*message, answer.text);
    });
    return status == COLLRUN_OK && !answer.supported ? COLLRUN_DECLINED : status;
  }

  static collrun_status create(const collrun_algorithm* algorithm, const collrun_setup* setup,
                               collrun_instance** instance, collrun_message* message) {
    return guarded(message, [&] {
      const Setup view{description(algorithm),
                       *setup->team,
                       Host(*setup->host, *setup->team),
                       Options(*algorithm, setup->values),
                       setup->stream,
                       setup->max_bytes,
                       {setup->types, setup->type_count},
                       {setup->allocations, setup->allocation_count},
                       COLLRUN_HAS_FIELD(setup, collrun_setup, later_memory) ? setup->later_memory : 0};
      *instance = reinterpret_cast<collrun_instance*>(std::make_unique<Algorithm>(view).release());
    });
  }

  static collrun_status destroy(collrun_instance* instance, collrun_message* message) {
    return guarded(message, [&] {
      const std::unique_ptr<Algorithm> owner(&self(instance));
      if constexpr (requires(Algorithm & algorithm) { algorithm.destroy(); }) owner->destroy();
    });
  }

  // The methods are called by name. Through std::invoke, which is constexpr, nvcc would compile them for the GPU under
  // --expt-relaxed-constexpr.
  static collrun_status launch(collrun_instance* instance, const collrun_call* call, collrun_message* message) {
    return guarded(message, [&] { self(instance).launch(*call); });
  }
  static collrun_status prepare(collrun_instance* instance, const collrun_call* call, collrun_message* message) {
    return guarded(message, [&] { self(instance).prepare(*call); });
  }
  static collrun_status after_capture(collrun_instance* instance, collrun_message* message) {
    return guarded(message, [&] { self(instance).after_capture(); });
  }
  static collrun_status group_begin(collrun_instance* instance, collrun_message* message) {
    return guarded(message, [&] { self(instance).group_begin(); });
  }
  static collrun_status group_end(collrun_instance* instance, collrun_message* message) {
    return guarded(message, [&] { self(instance).group_end(); });
  }
  static collrun_status add_allocation(collrun_instance* instance, const collrun_allocation* allocation,
                                       collrun_message* message) {
    return guarded(message, [&] { self(instance).add_allocation(*allocation); });
  }
  static collrun_status remove_allocation(collrun_instance* instance, const collrun_allocation* allocation,
                                          collrun_message* message) {
    return guarded(message, [&] { self(instance).remove_allocation(*allocation); });
  }

  static const void* get_extension(const collrun_algorithm* algorithm, const char* id) {
    for (const auto& [offered, extension] : description(algorithm).extensions) {
      if (std::string_view(offered) == id) return extension;
    }
    return nullptr;
  }

  static void fill(collrun_algorithm& table) {
    table.get_extension = get_extension;
    table.supports = supports;
    table.create = create;
    table.launch = launch;
    table.destroy = destroy;
    if constexpr (requires { &Algorithm::prepare; }) table.prepare = prepare;
    if constexpr (requires { &Algorithm::after_capture; }) table.after_capture = after_capture;
    if constexpr (requires { &Algorithm::group_begin; }) table.group_begin = group_begin;
    if constexpr (requires { &Algorithm::group_end; }) table.group_end = group_end;
    if constexpr (requires { &Algorithm::add_allocation; }) table.add_allocation = add_allocation;
    if constexpr (requires { &Algorithm::remove_allocation; }) table.remove_allocation = remove_allocation;
  }
};

}  // namespace detail

/// Owns the tables that the host reads.
class Plugin {
 public:
  Plugin(const char* name, const char* version, void (*list)(Plugin&))
      : table_{COLLRUN_ABI_MAJOR, COLLRUN_ABI_MINOR, sizeof(collrun_plugin), name, version, 0, nullptr, 0, nullptr} {
    list(*this);
    table_.algorithm_count = algorithms_.size();
    table_.algorithms = algorithms_.data();
    table_.collective_count = collectives_.size();
    table_.collectives = collectives_.data();
  }
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;

  template <class Algorithm>
  void add(Description description) {
    detail::Bridge<Algorithm>::fill(add_entry(std::move(description)));
  }

  /// A collective of the plugin's own: see collrun/collective.hpp.
  template <class Definition>
  void declare(CollectiveDescription description) {
    collectives_.push_back(declared_.emplace_back(std::type_identity<Definition>{}, std::move(description)).table());
  }

  [[nodiscard]] const collrun_plugin* table() const { return &table_; }

 private:
  struct Entry {
    Description description;
    std::vector<const collrun_option*> options;
    collrun_algorithm table{};
  };

  collrun_algorithm& add_entry(Description description) {
    Entry& entry = entries_.emplace_back();
    entry.description = std::move(description);
    const Description& given = entry.description;
    for (const collrun_option& option : given.options) entry.options.push_back(&option);

    collrun_algorithm& table = entry.table;
    table.struct_size = sizeof table;
    table.name = given.name;
    table.collective = given.collective;
    table.device = given.device;
    table.summary = given.summary;
    table.data = &given;
    table.needs = given.needs | (given.allocator != nullptr ? COLLRUN_NEEDS_OWN_ALLOCATOR : 0);
    table.allocator = given.allocator;
    table.needed_extensions = given.needed_extensions;
    table.promises = given.promises;
    table.traits = given.traits;
    table.emulates = given.emulates;
    table.count_multiple = given.count_multiple;
    table.alignment_bytes = given.alignment_bytes;
    table.max_bytes = given.max_bytes;
    table.error_bound = given.error_bound;
    table.option_count = entry.options.size();
    table.options = entry.options.data();
    algorithms_.push_back(&table);
    return table;
  }

  collrun_plugin table_;
  std::deque<Entry> entries_;  // A deque, because the tables point into its elements.
  std::vector<const collrun_algorithm*> algorithms_;
  std::deque<CollectiveTable> declared_;
  std::vector<const collrun_collective*> collectives_;
};

}  // namespace collrun

/// Defines the entry point. The block that follows adds the algorithms to `variable`.
// NOLINTBEGIN(bugprone-macro-parentheses): `variable` is declared, not evaluated
#define COLLRUN_PLUGIN(variable, name, version)                                    \
  static void collrun_list_algorithms(::collrun::Plugin&);                         \
  extern "C" const collrun_plugin* collrun_get_plugin(void) {                      \
    try {                                                                          \
      static const ::collrun::Plugin only(name, version, collrun_list_algorithms); \
      return only.table();                                                         \
    } catch (...) {                                                                \
      return nullptr;                                                              \
    }                                                                              \
  }                                                                                \
  static void collrun_list_algorithms(::collrun::Plugin& variable)
// NOLINTEND(bugprone-macro-parentheses)
