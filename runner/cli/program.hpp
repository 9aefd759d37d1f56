#pragma once

namespace collrun::runner {

/// All that `main` does. Returns the exit status.
int run_program(int count, char** arguments);

}  // namespace collrun::runner
