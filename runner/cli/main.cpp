#include "cli/program.hpp"

int main(int count, char** arguments) { return collrun::runner::run_program(count, arguments); }
