#pragma once

#include "rung/options.h"

namespace CLI {
class App;
}  // namespace CLI

namespace rung::cli {

// The options by which a program proves who it is, and checks who the server is. Parsing the
// command line reads their files into `options`, and fails if one is unusable.
void AddCredentialOptions(CLI::App& app, ClientOptions& options);

}  // namespace rung::cli
