#include "sandbox/api_server.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "model/meta.h"

namespace farrier::sandbox {
namespace {

constexpr auto kWithStatus = std::to_array<std::string_view>(
    {"daemonsets", "nodes", "pods", "fleetpolicies", "fleetstates", "gpunodes", "maintenances",
     "remediations", "gputests", "fabrictests", "powerbudgets", "poddisruptionbudgets"});
constexpr auto kWithoutStatus = std::to_array<std::string_view>(
    {"nodereports", "gpurecords", "jobrecords", "reportmonths", "configmaps", "podtemplates",
     "secrets", "leases", "events", "workflows", "workflowtemplates", "machinedeletionremediations",
     "machinedeletionremediationtemplates"});

kube::Response refusal(int code, std::string_view message, Json details = Json::object()) {
  return {code,
          dump({{"kind", "Status"}, {"code", code}, {"message", message}, {"details", details}})};
}

kube::Response conflict() {
  return refusal(409, "the object has been modified");
}

// Of the lists that Farrier patches strategically, only the conditions have a merge key.
void mergeConditions(const Json& stored, Json& patch) {
  if (!patch.contains("status") || !patch["status"].contains("conditions")) return;
  auto merged = stored.value("/status/conditions"_json_pointer, Json::array_t());
  for (const Json& change : patch["status"]["conditions"]) {
    const auto known = std::ranges::find_if(
        merged, [&](const Json& each) { return each["type"] == change["type"]; });
    if (change.contains("$patch")) {
      if (known != merged.end()) merged.erase(known);
    } else if (known == merged.end()) {
      merged.push_back(change);
    } else {
      known->merge_patch(change);
    }
  }
  patch["status"]["conditions"] = merged;
}

/// Unset if a JSON patch does not apply.
std::optional<Json> afterRequest(const Json& stored, const kube::Request& request) {
  Json body = Json::parse(request.body);
  if (request.method == "PUT") return body;
  if (request.contentType.contains("json-patch")) {
    try {
      return stored.patch(body);
    } catch (const Json::exception&) {
      return std::nullopt;
    }
  }
  if (request.contentType.contains("strategic")) mergeConditions(stored, body);
  Json patched = stored;
  patched.merge_patch(body);
  return patched;
}

void copyMember(const Json& from, const char* key, Json& to) {
  to.erase(key);
  if (from.contains(key)) to[key] = from[key];
}

void dropEmptyMaps(Json& metadata) {
  for (const char* key : {"labels", "annotations"}) {
    if (metadata.contains(key) && metadata[key].empty()) metadata.erase(key);
  }
}

bool covers(JsonView budget, JsonView pod) {
  return budget["metadata"]["namespace"].text() == pod["metadata"]["namespace"].text() &&
         std::ranges::all_of(
             budget["spec"]["selector"]["matchLabels"].members(), [&](const auto& label) {
               return pod["metadata"]["labels"][label.first].text() == label.second.text();
             });
}

}  // namespace

ApiServer::ObjectPtr ApiServer::objectFrom(std::string text) {
  auto document = JsonDocument::parse(text).value_or(JsonDocument());
  return std::make_shared<Object>(std::move(text), std::move(document));
}

void ApiServer::load(Objects objects) {
  objects_ = std::move(objects);
  for (const auto& [plural, kind] : objects_) {
    for (const auto& [key, object] : kind) {
      const auto version = parseInteger(object->document["metadata"]["resourceVersion"].text());
      version_ = std::max(version_, version.value_or(0));
    }
  }
}

kube::Response ApiServer::serve(const kube::Request& request, std::string_view writer) {
  const Call call{ApiPath::parse(request.path), request, writer};
  const ApiPath& path = call.path;
  if (!contains(kWithStatus, path.plural) && !contains(kWithoutStatus, path.plural))
    return {404, "404 page not found"};
  if (path.name.empty()) return request.method == "POST" ? create(call) : list(path);

  const auto found = objects_[path.plural].find(path.key());
  if (found == objects_[path.plural].end())
    return refusal(404, fmt::format("{} \"{}\" not found", path.plural, path.name),
                   {{"name", path.name}});
  const ObjectPtr stored = found->second;
  if (path.subresource == "log") return {503, "a simulated node has no kubelet to ask"};
  if (request.method == "GET") return {200, stored->text};
  if (path.subresource == "eviction") return evict(call, stored);
  if (request.method != "DELETE") return update(call, stored);
  return remove(call, stored, JsonDocument::parse(request.body).value_or(JsonDocument()).root());
}

// Unlike the real one, it gives the whole list as one page, which a server may.
kube::Response ApiServer::list(const ApiPath& path) {
  std::string body = fmt::format(R"({{"metadata":{{"resourceVersion":"{}"}},"items":[)", version_);
  for (const auto& [key, object] : objects_[path.plural]) {
    if (!path.selects(object->document.root())) continue;
    if (!body.ends_with('[')) body += ',';
    body += object->text;
  }
  body += "]}";
  return {200, std::move(body)};
}

kube::Response ApiServer::create(const Call& call) {
  Json json = Json::parse(call.request.body);
  Json& metadata = json["metadata"];
  Call named = call;
  named.path.name = metadata["name"];
  if (objects_[call.path.plural].contains(named.path.key()))
    return refusal(409, "it already exists");
  metadata["uid"] = fmt::format("uid-{}", version_ + versionsLost_);
  metadata["generation"] = 1;
  metadata["creationTimestamp"] = formatTime(std::chrono::floor<std::chrono::seconds>(time_.now()));
  if (contains(kWithStatus, call.path.plural) && call.path.plural != "nodes") json.erase("status");
  if (call.path.plural == "pods") json["status"]["phase"] = "Pending";
  return {201, commit(named, nullptr, std::move(json))->text};
}

kube::Response ApiServer::update(const Call& call, const ObjectPtr& stored) {
  const Json before = Json::parse(stored->text);
  auto asked = afterRequest(before, call.request);
  if (!asked) return refusal(422, "the patch does not apply");
  const auto version = (*asked)["metadata"].value("resourceVersion", "");
  if (version.empty()) return refusal(422, "resourceVersion must be specified for an update");
  if (version != before["metadata"].value("resourceVersion", "")) return conflict();

  Json after = call.path.subresource == "status" ? before : *asked;
  if (contains(kWithStatus, call.path.plural))
    copyMember(call.path.subresource == "status" ? *asked : before, "status", after);
  for (const char* key : {"uid", "generation", "creationTimestamp"})
    copyMember(before["metadata"], key, after["metadata"]);
  dropEmptyMaps(after["metadata"]);
  if (after == before) return {200, stored->text};
  if (after.value("spec", Json()) != before.value("spec", Json()))
    after["metadata"]["generation"] = before["metadata"].value("generation", 0) + 1;
  const bool isFinalized = before["metadata"].contains("finalizers") &&
                           before["metadata"].contains("deletionTimestamp") &&
                           after["metadata"].value("finalizers", Json()).empty();
  return {200, commit(call, stored, std::move(after), isFinalized)->text};
}

kube::Response ApiServer::remove(const Call& call, const ObjectPtr& stored, JsonView options) {
  const JsonDocument& object = stored->document;
  const JsonView uid = options["preconditions"]["uid"];
  if (uid.exists() && uid.text() != object["metadata"]["uid"].text()) return conflict();

  // A pod that may be running is only marked, and its kubelet deletes it when it has stopped.
  const auto phase = object["status"]["phase"].text();
  const auto grace = options["gracePeriodSeconds"].integer().value_or(30);
  const bool graceful = call.path.plural == "pods" && object["spec"]["nodeName"].exists() &&
                        phase != "Succeeded" && phase != "Failed" && grace > 0;
  const bool isKept = graceful || !object["metadata"]["finalizers"].items().empty();
  if (isKept && object["metadata"]["deletionTimestamp"].exists()) return {200, stored->text};
  Json json = Json::parse(stored->text);
  if (isKept) json["metadata"]["deletionTimestamp"] = formatTime(time_.now());
  if (graceful) {
    json["metadata"]["deletionTimestamp"] = formatTime(time_.now() + std::chrono::seconds(grace));
    json["metadata"]["deletionGracePeriodSeconds"] = grace;
  }
  return {200, commit(call, stored, std::move(json), !isKept)->text};
}

kube::Response ApiServer::evict(const Call& call, const ObjectPtr& pod) {
  const JsonView json = pod->document.root();
  const bool guarded = json["status"]["phase"].text() == "Running" &&
                       !json["metadata"]["deletionTimestamp"].exists();
  for (const auto& [key, object] : objects_["poddisruptionbudgets"]) {
    const JsonView budget = object->document.root();
    if (!guarded || !covers(budget, json) || budget["status"]["disruptionsAllowed"].integer() > 0)
      continue;
    const Json cause{{"reason", "DisruptionBudget"},
                     {"message", fmt::format("The disruption budget {} needs its pods",
                                             budget["metadata"]["name"].text())}};
    return refusal(429, "Cannot evict pod", {{"causes", Json::array({cause})}});
  }
  const auto eviction = JsonDocument::parse(call.request.body).value_or(JsonDocument());
  const kube::Response removed = remove(call, pod, eviction["deleteOptions"]);
  return removed.status == 200 ? kube::Response{201, R"({"kind":"Status"})"} : removed;
}

ApiServer::ObjectPtr ApiServer::commit(const Call& call, const ObjectPtr& before, Json json,
                                       bool gone) {
  json["metadata"]["resourceVersion"] = std::to_string(++version_);
  ObjectPtr object = objectFrom(dump(json));
  const Change change{version_, call.path.plural, gone ? object : before, gone ? nullptr : object};
  auto& kind = objects_[change.plural];
  kind[call.path.key()] = object;
  if (gone) kind.erase(call.path.key());
  history_.push_back(change);
  for (const auto& [id, watcher] : watchers_) watcher.tell(change);
  if (onChange_) onChange_(change, call.writer, call.path.subresource);
  return object;
}

// An object that enters or leaves the selection is added or deleted, as far as the watcher knows.
void ApiServer::Watcher::tell(const Change& change) const {
  if (change.plural != path.plural || change.version <= from) return;
  const bool was = change.before && path.selects(change.before->document.root());
  const bool is = change.after && path.selects(change.after->document.root());
  if (!was && !is) return;
  const char* present = was ? "MODIFIED" : "ADDED";
  onLine(fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", is ? present : "DELETED",
                     (change.after ? change.after : change.before)->text));
}

io::Handle ApiServer::watch(const ApiPath& path, std::function<void(std::string)> onLine) {
  const std::int64_t from = parseInteger(path.parameter("resourceVersion")).value_or(version_);
  if (from < compactedAt_) {
    onLine(R"({"type":"ERROR","object":{"kind":"Status","reason":"Expired","code":410}})"
           "\n");
    return {};
  }
  const std::int64_t id = ++watchersOpened_;
  const Watcher& watcher = watchers_[id] = {path, std::move(onLine), from};
  const auto missed = std::ranges::upper_bound(history_, from, {}, &Change::version);
  std::for_each(missed, history_.end(), [&](const Change& change) { watcher.tell(change); });
  return io::Handle([this, id] { watchers_.erase(id); });
}

void ApiServer::restore(Backup backup) {
  versionsLost_ += version_ - backup.version;
  version_ = backup.version;
  compact();
  auto lost = std::exchange(objects_, std::move(backup.objects));
  for (auto& [plural, kind] : lost) {
    for (const auto& [key, object] : objects_[plural]) kind.try_emplace(key);
    for (const auto& [key, before] : kind) {
      const auto found = objects_[plural].find(key);
      const ObjectPtr after = found == objects_[plural].end() ? nullptr : found->second;
      if (before != after && onChange_) onChange_({version_, plural, before, after}, kRestore, "");
    }
  }
  // Half a line, so that each watch's connection finds the server gone.
  for (const auto& [id, watcher] : std::exchange(watchers_, {})) watcher.onLine("{");
}

void ApiServer::compact() {
  history_.clear();
  compactedAt_ = version_;
}

}  // namespace farrier::sandbox
