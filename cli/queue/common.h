#pragma once

#include <string>

#include "cli/frame/command.h"
#include "rung/v1/queue.grpc.pb.h"

namespace rung::cli {

using Queues = v1::QueueService::Stub;

template <typename Request>
void AddQueueArgument(CLI::App& command, Request& request) {
  AddName(command, "QUEUE", *request.mutable_queue(), "The queue");
}

// An option that sets a Duration field, through its mutable_ accessor.
template <typename Message>
CLI::Option* AddDurationField(CLI::App& command, const std::string& name, Message& message,
                              google::protobuf::Duration* (Message::*field)(),
                              const std::string& help) {
  return AddParsed(command, name, "DURATION", help, [&message, field](const std::string& text) {
    *(message.*field)() = ParseDuration(text);
  });
}

}  // namespace rung::cli
