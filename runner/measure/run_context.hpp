// The facts that a reader needs to judge a run's figures.
#pragma once

#include "base/json.hpp"
#include "catalog/catalog.hpp"
#include "plan/lineup.hpp"
#include "plan/selection.hpp"
#include "world/world.hpp"

namespace collrun::runner {

/// Text under fixed keys. Of the environment it holds only the NCCL_* settings.
Json run_context(const Selection& selection, const Catalog& catalog, const Lineup& lineup, const World& world);

/// "2.28.9".
std::string nccl_version_text(int code);

/// The record that opens a report.
void send_plan(Link& link, const Json& context, const Lineup& lineup, std::size_t cases);

}  // namespace collrun::runner
