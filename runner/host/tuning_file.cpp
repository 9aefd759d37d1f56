#include "host/tuning_file.hpp"

#include "base/failure.hpp"
#include "base/json_file.hpp"

namespace collrun::runner {
namespace {

TunedCall read_tuned_call(const JsonValue& part) {
  TunedCall call{.keys = {{"collective", part["collective"].text_or_number()}}};
  for (const Axis& axis : all_axes()) {
    if (axis.in_name != InName::never && part.has(axis.key)) call.keys[axis.key] = part[axis.key].text_or_number();
  }
  for (const JsonValue& size : part["sizes"].elements()) {
    const std::uint64_t bytes = size["bytes"].count();
    if (call.sizes.contains(bytes)) size.refuse("repeats an earlier size");
    for (const JsonValue& entry : size["choices"].elements()) {
      Choice& choice =
          call.sizes[bytes].emplace_back(Choice{entry["plugin"].text_or_number(), entry["algorithm"].text_or_number()});
      if (!entry.has("options")) continue;
      for (const auto& [option, value] : entry["options"].members()) choice.options[option] = value.text_or_number();
    }
  }
  return call;
}

}  // namespace

Tuning read_tuning(const std::string& path) {
  const nlohmann::json file = read_json_file(path);
  if (!file.is_object() || !file.contains("collrun_tuning")) {
    fail(Exit::error, "cannot use {}: it is {}not a tuning file. `collrun tune` writes one.", printable(path),
         file.contains("benchmarks") ? "the result of a run, " : "");
  }
  const JsonValue::Refusal refusal = [&](const std::string& place, std::string_view cause) {
    fail(Exit::error, "cannot use {}: {} {}. Correct it, or run `collrun tune` again.", printable(path), place, cause);
  };
  const JsonValue top(file, refusal);
  const std::uint64_t format = top["collrun_tuning"].count();
  if (format == 0) top["collrun_tuning"].refuse("is 0, and the formats start at 1");
  if (format > tuning_format) {
    fail(Exit::error,
         "cannot use {}: it has the newer format {}, and this collrun reads up to {}. Upgrade collrun, or run "
         "`collrun tune` again.",
         printable(path), format, tuning_format);
  }
  Tuning tuning{.path = path, .context = context_in(file)};
  for (const JsonValue& part : top["calls"].elements()) {
    if (TunedCall call = read_tuned_call(part); !call.sizes.empty()) tuning.calls.push_back(std::move(call));
  }
  if (tuning.calls.empty()) top.refuse("has no rows");
  return tuning;
}

Json choice_json(const Choice& choice) {
  Json entry{{"plugin", choice.plugin},
             {"algorithm", choice.algorithm},
             {"options", choice.options},
             {"seconds", choice.seconds}};
  if (!choice.memory.empty()) entry["memory"] = choice.memory;
  return entry;
}

Json calls_json(const std::vector<TunedCall>& calls) {
  Json list = Json::array();
  for (const TunedCall& call : calls) {
    Json entry = Json::object();
    for (const Axis& axis : all_axes()) {
      if (call.keys.contains(axis.key)) entry[axis.key] = call.keys.at(axis.key);
    }
    Json& sizes = entry["sizes"] = Json::array();
    for (const auto& [bytes, choices] : call.sizes) {
      sizes.push_back({{"bytes", bytes}, {"choices", Json::array()}});
      for (const Choice& choice : choices) sizes.back()["choices"].push_back(choice_json(choice));
    }
    list.push_back(std::move(entry));
  }
  return list;
}

}  // namespace collrun::runner
