#include "cli/frame/program.h"

int main(int argc, char** argv) { return rung::cli::RunProgram(argc, argv, {}); }
