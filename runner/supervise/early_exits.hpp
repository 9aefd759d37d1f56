// The ways by which code can leave the work early: an exception, exit() and its kin, and pthread_exit(). Each is
// reported from the very place where it happens. No destructor runs, since other ranks may still be reading this
// rank's memory.
#pragma once

#include "supervise/worker.hpp"

namespace collrun::runner {

/// Has this process report those on `socket`, until the next call. Null ends that.
void report_early_exits_to(SupervisorSocket* socket);

/// Calls `body`. An exception that nothing catches ends the worker with its stack intact, and so does pthread_exit().
/// This needs a thread with no `noexcept` function or matching handler further up, because C++ unwinds as far as those.
/// So a destructor that runs work on the ranks is `noexcept(false)`. With `names_step`, the report says in which step
/// the worker was.
void run_without_unwinding(bool names_step, const std::function<void()>& body);

}  // namespace collrun::runner
