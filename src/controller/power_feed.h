#pragma once

#include "controller/prometheus_login.h"
#include "decide/power/power_node.h"
#include "kube/client.h"

namespace farrier::controller {

/// The query for every node's watts. It is empty if the agents measure them.
std::string wattsQuery(const PrometheusPolicy& source);

/// One policy's measurements, polled from Prometheus. Each poll replaces the last values, even if
/// it fails.
class PowerFeed {
 public:
  struct Access {
    kube::Client& client;
    /// The namespace of the Secret that a policy may name.
    std::string ns;
    kube::Dial dial;
  };

  PowerFeed(Access access, PrometheusPolicy source, io::Task onChange);

  [[nodiscard]] const PrometheusPolicy& source() const { return source_; }
  [[nodiscard]] decide::PowerMeasurement measure(const Node& node) const;

 private:
  struct Query {
    std::string text;
    /// A series is keyed by the value of the first of these labels that it has.
    std::vector<std::string> labels;
    std::map<std::string, double, std::less<>> values;
    std::string problem = "Prometheus has not answered yet";
    io::Handle step;

    [[nodiscard]] std::optional<double> find(std::string_view key) const;
  };

  void readLogin();
  void stop(const std::string& problem);
  void connect(PrometheusLogin login);
  void ask(Query& query);
  Result<> read(Query& query, const Result<kube::Response>& response) const;

  Access access_;
  PrometheusPolicy source_;
  io::Task onChange_;
  PrometheusLogin login_;
  /// Null until there is a login, if the policy names one.
  std::unique_ptr<kube::Transport> transport_;
  Query watts_;
  Query celsius_;
  Query racks_;
  io::Handle readingLogin_;
};

}  // namespace farrier::controller
