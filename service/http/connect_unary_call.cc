#include <optional>
#include <string>
#include <utility>

#include "service/calls/unary_call.h"
#include "service/http/connect_calls.h"
#include "service/http/json_codec.h"

namespace rung::service::http {
namespace {

// It deletes itself once it has its outcome, which may be after its client has timed out or gone.
class ConnectUnaryCall final : public UnaryCall, private Responder {
 public:
  ConnectUnaryCall(const Route& route, ConnectCall&& call)
      : UnaryCall(route), call_(std::move(call)) {}
  ~ConnectUnaryCall() override {
    if (timeout_) route().loop.Cancel(*timeout_);
  }

  void Open() {
    call_.connection->Await(*this);
    if (const std::optional<Duration> left = TimeLeft(call_.request)) {
      timeout_ = route().loop.After(*left, [this] { OnTimeout(); });
    }
    Begin(call_.request);
  }

 private:
  absl::StatusOr<std::string_view> ReadRequest() override {
    std::string& body = call_.request.body;
    if (call_.format == Format::kJson) {
      RUNG_ASSIGN_OR_RETURN(body, FromJson(*route().method.descriptor->input_type(), body));
    }
    return std::string_view(body);
  }
  void ReleaseRequest() override { std::string().swap(call_.request.body); }

  void Send(std::string_view reply) override {
    if (!awaited_) return delete this;
    if (call_.format == Format::kProto) {
      call_.connection->Respond({"200 OK", "application/proto", reply});
    } else {
      const auto json = ToJson(*route().method.descriptor->output_type(), reply);
      if (!json.ok()) return SendError(json.status());
      call_.connection->Respond({"200 OK", "application/json", *json});
    }
    delete this;
  }
  void SendError(const absl::Status& error) override {
    if (awaited_) call_.connection->Refuse({.error = error});
    delete this;
  }

  void OnTimeout() {
    timeout_.reset();
    if (!awaited_) return;
    OnClientGone();
    call_.connection->Refuse({.error = TimedOut()});
  }

  bool open_ended() const override { return may_wait(); }
  void OnClientGone() override {
    awaited_ = false;
    Abandon();
  }

  ConnectCall call_;
  std::optional<CallLoop::Timers::iterator> timeout_;
  bool awaited_ = true;
};

}  // namespace

void StartUnaryCall(const Route& route, ConnectCall&& call) {
  (new ConnectUnaryCall(route, std::move(call)))->Open();
}

}  // namespace rung::service::http
