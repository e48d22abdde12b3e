#pragma once

#include <map>
#include <set>

#include "base/text.h"
#include "kube/reflector.h"

namespace farrier::kube {

/// Versions of one kind order as integers.
inline bool isNewer(std::string_view version, std::string_view than) {
  return parseInteger(version) > parseInteger(than);
}

/// A copy of the objects of one kind, kept current by a watch. What a write or a direct read
/// returns can be put in ahead of the watch, so that the owner never decides from a state older
/// than its own last write.
template <class T>
class Cache {
 public:
  /// Either is null where the object did not exist before, or does not now.
  using OnChange = std::function<void(const T* before, const T* after)>;

  Cache(Client& client, log::Complaints& complaints, OnChange onChange, io::Task onListed,
        const std::string& fieldSelector = {}, const std::string& ns = {})
      : onChange_(std::move(onChange)),
        onListed_(std::move(onListed)),
        reflector_(client, complaints, {T::kResource, fieldSelector, ns},
                   {.onListBegin = [this] { beginList(); },
                    .onListItem = [this](JsonView item) { listed_.push_back(fromJson<T>(item)); },
                    .onListEnd = [this](const std::string& version) { endList(version); },
                    .onEvent = [this](JsonView object, bool deleted) { apply(object, deleted); }}) {
  }

  [[nodiscard]] bool synced() const { return synced_; }
  [[nodiscard]] const std::map<std::string, T>& all() const { return objects_; }
  [[nodiscard]] const T* find(const std::string& key) const {
    const auto found = objects_.find(key);
    return found == objects_.end() ? nullptr : &found->second;
  }

  /// Takes an object as the server just returned it.
  void observe(T object) {
    // If the watch is past this version, the object may since have been deleted.
    if (!isNewer(object.meta.resourceVersion, reflector_.resourceVersion())) return;
    ahead_.insert(object.meta.key());
    putIfNewer(std::move(object));
  }

  /// Takes the news that an object was gone at `version`.
  void observeGone(const std::string& key, std::string_view version) {
    if (find(key) != nullptr) goneAt_[key] = version;
    eraseUnlessNewer(key, version);
  }

  /// Takes a direct list, in which all of `expected` would be if they still existed.
  void observe(Listing<T> listing, std::set<std::string> expected) {
    for (T& object : listing.items) {
      expected.erase(object.meta.key());
      observe(std::move(object));
    }
    for (const std::string& key : expected) observeGone(key, listing.resourceVersion);
  }

 private:
  void apply(JsonView json, bool deleted) {
    T object = fromJson<T>(json);
    ahead_.erase(object.meta.key());
    const auto gone = goneAt_.find(object.meta.key());
    if (gone != goneAt_.end() && isNewer(object.meta.resourceVersion, gone->second))
      goneAt_.erase(gone);
    if (deleted) {
      eraseUnlessNewer(object.meta.key(), object.meta.resourceVersion);
    } else {
      putIfNewer(std::move(object));
    }
  }

  void beginList() {
    listed_.clear();
    ahead_.clear();
    goneAt_.clear();
  }

  // The list is believed even if it goes back in time, as after a restore of etcd, except over
  // what was observed while it was being read.
  void endList(const std::string& version) {
    std::set<std::string> gone;
    for (const auto& [key, object] : objects_) gone.insert(key);
    for (T& object : std::exchange(listed_, {})) {
      const std::string key = object.meta.key();
      gone.erase(key);
      ahead_.contains(key) || goneAt_.contains(key) ? putIfNewer(std::move(object))
                                                    : put(std::move(object));
    }
    for (const std::string& key : gone)
      ahead_.contains(key) ? eraseUnlessNewer(key, version) : erase(key);
    synced_ = true;
    onListed_();
  }

  void eraseUnlessNewer(const std::string& key, std::string_view version) {
    const T* known = find(key);
    if (known != nullptr && !isNewer(known->meta.resourceVersion, version)) erase(key);
  }

  void putIfNewer(T object) {
    const auto gone = goneAt_.find(object.meta.key());
    if (gone != goneAt_.end() && !isNewer(object.meta.resourceVersion, gone->second)) return;
    const T* known = find(object.meta.key());
    if (known == nullptr || isNewer(object.meta.resourceVersion, known->meta.resourceVersion)) {
      put(std::move(object));
    }
  }

  void put(T object) {
    const auto [slot, added] = objects_.try_emplace(object.meta.key());
    if (!added && slot->second.meta.resourceVersion == object.meta.resourceVersion) return;
    const T before = std::exchange(slot->second, std::move(object));
    onChange_(added ? nullptr : &before, &slot->second);
  }

  void erase(const std::string& key) {
    const auto removed = objects_.extract(key);
    onChange_(&removed.mapped(), nullptr);
  }

  OnChange onChange_;
  io::Task onListed_;
  std::map<std::string, T> objects_;
  std::vector<T> listed_;
  std::set<std::string> ahead_;
  /// Deletions that the watch has yet to reach. Its older news must not bring the objects back.
  std::map<std::string, std::string> goneAt_;
  bool synced_ = false;
  Reflector reflector_;
};

}  // namespace farrier::kube
