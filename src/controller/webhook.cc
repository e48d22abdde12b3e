#include "controller/webhook.h"

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "view/attention.h"

namespace farrier::controller {
namespace {

/// This keeps the FleetState small. Further ones wait until there is room.
constexpr std::size_t kMostNotifications = 1000;
/// Slack takes one message a second.
constexpr Duration kInterval = 1s;

/// Slack reads <!channel> and <link|text> as markup, which a job's name or a log line must not
/// trigger.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : shorten(printable(text), 1500)) {
    switch (c) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      default: safe += c;
    }
  }
  return safe;
}

Notification notificationOf(const view::ActionItem& item) {
  return {item.kind, item.name, item.reason, item.critical};
}

/// A person caused the first two, and knows. The others come and go with every boot, so they are
/// left to the alerts, which wait.
bool isWorthSending(const view::ActionItem& item) {
  constexpr auto kQuiet = std::to_array<std::string_view>(
      {"FleetPaused", view::kTestFailed, view::kNotReady, view::kHealthUnknown});
  return !contains(kQuiet, item.reason);
}

/// Adds the items that are new, and marks as undelivered each notification that has more to say.
void addNews(const std::map<std::string, view::ActionItem>& items,
             std::vector<Notification>& notifications) {
  std::set<std::string> known;
  for (Notification& notification : notifications) {
    const auto item = items.find(*known.insert(notification.key()).first);
    // The webhook may take an end without Farrier learning of it. If the call then comes back, it
    // must be sent again.
    if (item == items.end()) {
      notification.delivered = false;
    } else if (item->second.critical != notification.critical && !item->second.followsBreaker) {
      notification = notificationOf(item->second);
    }
  }
  for (const bool critical : {true, false}) {
    for (const auto& [key, item] : items) {
      if (item.critical == critical && !item.followsBreaker && !known.contains(key) &&
          notifications.size() < kMostNotifications)
        notifications.push_back(notificationOf(item));
    }
  }
}

void noteDelivery(std::vector<Notification>& notifications, const std::string& key, bool isOver) {
  const auto notification = std::ranges::find(notifications, key, &Notification::key);
  notification->delivered = true;
  if (isOver) notifications.erase(notification);
}

/// `item` is null if it is over.
Json messageOf(const Notification& notification, const view::ActionItem* item) {
  Json message{{"status", item == nullptr ? "resolved" : "firing"},
               {"key", notification.key()},
               {"severity", view::severityName(notification.critical)},
               {"kind", notification.kind},
               {"name", notification.name},
               {"reason", notification.reason},
               {"unfurl_links", false}};
  if (notification.kind == "node") message["node"] = notification.name;
  if (item == nullptr) {
    message["text"] =
        escaped(fmt::format("{}: {} is over.", notification.name, notification.reason));
    return message;
  }
  constexpr std::size_t kLongestMessage = 1000;
  const auto& [command, effect] = item->next.front();
  message["text"] = escaped(fmt::format(
      "{}: {}: {}{}", item->name, item->reason, shorten(item->message, kLongestMessage),
      item->message.contains(command) ? "" : fmt::format(" `{}` {}.", command, effect)));
  message["reasonCode"] = item->reasonCode.empty() ? item->reason : item->reasonCode;
  return message;
}

}  // namespace

Webhook::Webhook(io::Loop& loop, log::Complaints& complaints, const kube::Dial& dial,
                 const std::string& url, FleetSource fleet, io::Task store)
    : loop_(loop),
      complaints_(complaints),
      transport_(
          dial({.endpoint = {.server = url, .title = "the webhook"}, .maxResponseMebibytes = 1})),
      fleet_(std::move(fleet)),
      store_(std::move(store)) {
  pollAfter(kInterval);
}

void Webhook::observe(const std::string& node, const GpuNode* gpuNode, const FleetPolicy* policy) {
  nodeItems_.erase(node);
  if (gpuNode == nullptr) return;
  if (auto item = view::actionItemFor(*gpuNode, policy); item && isWorthSending(*item))
    nodeItems_.emplace(node, std::move(*item));
}

void Webhook::pollAfter(Duration delay) {
  step_ = loop_.after(delay, [this] { poll(); });
}

void Webhook::poll() {
  const auto fleet = fleet_();
  if (!fleet) return pollAfter(kInterval);
  Items items;
  for (const auto& [node, item] : nodeItems_) items.emplace(notificationOf(item).key(), item);
  for (const view::ActionItem& item : view::actionItemsIn(*fleet)) {
    if (isWorthSending(item)) items.emplace(notificationOf(item).key(), item);
  }
  const auto stored =
      fleet->state == nullptr ? std::vector<Notification>() : fleet->state->status.notifications;
  if (!notifications_) notifications_ = stored;
  addNews(items, *notifications_);
  if (*notifications_ != stored) store_();

  std::set<std::string> storedAsDue;
  for (const Notification& notification : stored) {
    if (!notification.delivered) storedAsDue.insert(notification.key());
  }
  // The critical calls come first, and the ends last.
  std::multimap<std::pair<bool, bool>, const Notification*> due;
  for (const Notification& notification : *notifications_) {
    const std::string key = notification.key();
    if (!notification.delivered && storedAsDue.contains(key))
      due.emplace(std::pair(!items.contains(key), !notification.critical), &notification);
  }
  if (due.empty()) return pollAfter(kInterval);
  // After a failure another message gets its turn, so that one which is always refused blocks none.
  const Notification& next =
      *std::next(due.begin(), static_cast<std::ptrdiff_t>(failures_ % due.size()))->second;
  const auto item = items.find(next.key());
  send(next, item == items.end() ? nullptr : &item->second);
}

void Webhook::send(const Notification& notification, const view::ActionItem* item) {
  step_ =
      transport_->send({.method = "POST", .body = dump(messageOf(notification, item))}, {},
                       std::bind_front(&Webhook::sent, this, notification.key(), item == nullptr));
}

void Webhook::sent(const std::string& key, bool isOver, const Result<kube::Response>& response) {
  if (!response || response->status / 100 != 2) {
    complaints_.add(response ? fmt::format("the webhook answered {}", response->status)
                             : response.error().message);
    ++failures_;
    return pollAfter(
        (response ? response->retryAfter : std::nullopt).value_or(backoff_.next(loop_)));
  }
  failures_ = 0;
  backoff_.reset();
  if (notifications_) noteDelivery(*notifications_, key, isOver);
  pollAfter(kInterval);
}

}  // namespace farrier::controller
