// Options and arguments of the kinds that commands share. Each returns CLI11's option, for
// ->required(), ->excludes() and the like. A name without dashes declares a positional argument.
#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/text/values.h"

namespace rung::cli {

// Calls `take` with the value, if one is given, which must be UTF-8. A Failure that `take` throws
// becomes a usage error.
CLI::Option* AddParsed(CLI::App& command, const std::string& name, const std::string& type_name,
                       const std::string& help, std::function<void(const std::string&)> take);

// A required argument bound for a `string` field of a request, which can hold only UTF-8.
CLI::Option* AddName(CLI::App& command, const std::string& name, std::string& target,
                     const std::string& help);

// Like AddName, for an option or an argument that may be left out.
CLI::Option* AddText(CLI::App& command, const std::string& name, std::string& target,
                     const std::string& help);

// The remaining arguments, each of them UTF-8.
CLI::Option* AddNames(CLI::App& command, const std::string& name, std::vector<std::string>& target,
                      const std::string& help);

// A whole number of at least 1. The target's value is the default; 0 stands for none.
CLI::Option* AddCount(CLI::App& command, const std::string& name, int32_t& target,
                      const std::string& help);

CLI::Option* AddDuration(CLI::App& command, const std::string& name,
                         std::optional<google::protobuf::Duration>& target,
                         const std::string& help);

CLI::Option* AddTime(CLI::App& command, const std::string& name,
                     std::optional<google::protobuf::Timestamp>& target, const std::string& help);

// One of the words of an enum in the protos: best|set|increment.
template <typename Enum>
CLI::Option* AddEnum(CLI::App& command, const std::string& name, Enum& target,
                     const std::string& help) {
  return AddParsed(command, name, EnumWords(*google::protobuf::GetEnumDescriptor<Enum>()), help,
                   [&target](const std::string& word) { target = ParseEnum<Enum>(word); });
}

}  // namespace rung::cli
