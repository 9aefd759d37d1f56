// usage: print_twin FILE.ptx KERNEL
// Prints the kernel's twin, for the tests of compilers that are not there when the tests are built. It fails if the
// kernel has an instruction that twins do not know.
#include <iostream>

#include "base/text_file.hpp"
#include "memory_order/ptx/twin.hpp"

int main(int count, char** arguments) try {
  using namespace collrun::runner::memory_order;
  if (count != 3) return 2;
  const Module module(collrun::runner::read_bytes(arguments[1]));
  const Twin twin = make_twin(module, {arguments[2]}, {.max_registers = 128});
  std::cout << twin.ptx;
  for (const Site& site : twin.sites) {
    std::cerr << site.opcode << " at " << site.source << '\n';
    if (site.operation == Operation::unknown) return 1;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
