// Fields are found by reflection, so that a new one cannot be left out. Each value is encoded
// relative to the one before it in its list: a string stores only what follows their common prefix.
// This saves much, because a node's labels, and its eight GPUs, differ little from each other.
#include "controller/packed.h"

#include <bit>
#include <boost/pfr/core.hpp>
#include <deque>
#include <unordered_map>

#include "controller/report_limits.h"
#include "model/demand.h"

namespace farrier::controller {
namespace {

template <class T>
const T& blank() {
  static const T kBlank{};
  return kBlank;
}

template <class T>
constexpr auto kFields = std::make_index_sequence<boost::pfr::tuple_size_v<T>>();

/// Each byte has seven bits of a number. This bit means that more bytes follow.
constexpr unsigned kMore = 0x80;

/// The keys and values of labels, which repeat from node to node, by number. It only grows, and up
/// to a limit, after which new words are stored in full. A packed object stays on its thread.
class Dictionary {
 public:
  static Dictionary& ofThisThread() {
    thread_local Dictionary dictionary;
    return dictionary;
  }

  /// Numbers begin at 1. Returns 0 for a new word when the dictionary is full.
  std::size_t numberOf(const std::string& word) {
    if (const auto known = numbers_.find(word); known != numbers_.end()) return known->second;
    if (words_.size() >= kMostWords) return 0;
    words_.push_back(word);
    numbers_[words_.back()] = words_.size();
    return words_.size();
  }
  [[nodiscard]] const std::string& word(std::size_t number) const { return words_[number - 1]; }

 private:
  static constexpr std::size_t kMostWords = 2048;

  std::deque<std::string> words_;
  std::unordered_map<std::string_view, std::size_t> numbers_;
};

class Packer {
 public:
  template <class T>
  void put(const T& value, const T& before) {
    if constexpr (std::is_scalar_v<T>) {
      number(static_cast<std::uint64_t>(value));
    } else {
      [&]<std::size_t... kField>(std::index_sequence<kField...>) {
        (put(boost::pfr::get<kField>(value), boost::pfr::get<kField>(before)), ...);
      }(kFields<T>);
    }
  }

  // The low bytes of a round double are zero, so swapping the bytes gives a short encoding.
  void put(double value, double /*before*/) {
    number(std::byteswap(std::bit_cast<std::uint64_t>(value)));
  }

  void put(Time value, Time /*before*/) {
    number(static_cast<std::uint64_t>(value.time_since_epoch().count()));
  }

  void put(const std::string& text, const std::string& before) {
    const auto rest = std::ranges::mismatch(text, before).in1;
    number(static_cast<std::uint64_t>(rest - text.begin()));
    number(static_cast<std::uint64_t>(text.end() - rest));
    bytes.insert(bytes.end(), rest, text.end());
  }

  template <class T>
  void put(const std::optional<T>& value, const std::optional<T>& /*before*/) {
    number(value ? 1 : 0);
    if (value) put(*value, blank<T>());
  }

  template <class T>
  void put(const std::shared_ptr<const T>& value, const std::shared_ptr<const T>& /*before*/) {
    number(value ? 1 : 0);
    if (value) put(*value, blank<T>());
  }

  template <class T>
  void put(const std::vector<T>& items, const std::vector<T>& /*before*/) {
    number(items.size());
    const T* last = &blank<T>();
    for (const T& item : items) put(item, *std::exchange(last, &item));
  }

  template <class T, class Less>
  void put(const std::map<std::string, T, Less>& entries,
           const std::map<std::string, T, Less>& /*before*/) {
    number(entries.size());
    const auto* last = &blank<std::pair<const std::string, T>>();
    for (const auto& entry : entries) {
      put(entry.first, last->first);
      put(entry.second, last->second);
      last = &entry;
    }
  }

  void put(const Labels& labels, const Labels& /*before*/) {
    number(labels.size());
    for (const auto& [key, value] : labels) {
      for (const std::string* word : {&key, &value}) {
        const std::size_t known = Dictionary::ofThisThread().numberOf(*word);
        number(known);
        if (known == 0) put(*word, blank<std::string>());
      }
    }
  }

  std::vector<std::uint8_t> bytes;

 private:
  void number(std::uint64_t value) {
    for (; value >= kMore; value >>= 7U) bytes.push_back(static_cast<std::uint8_t>(value | kMore));
    bytes.push_back(static_cast<std::uint8_t>(value));
  }
};

/// Reads only what a Packer wrote, into values that are blank.
class Unpacker {
 public:
  explicit Unpacker(const std::vector<std::uint8_t>& bytes) : next_(bytes.data()) {}

  template <class T>
  T take(const T& before = blank<T>()) {
    T value{};
    get(value, before);
    return value;
  }

 private:
  template <class T>
  void get(T& value, const T& before) {
    if constexpr (std::is_scalar_v<T>) {
      value = static_cast<T>(number());
    } else {
      [&]<std::size_t... kField>(std::index_sequence<kField...>) {
        (get(boost::pfr::get<kField>(value), boost::pfr::get<kField>(before)), ...);
      }(kFields<T>);
    }
  }

  void get(double& value, const double& /*before*/) {
    value = std::bit_cast<double>(std::byteswap(number()));
  }

  void get(Time& value, const Time& /*before*/) {
    value = Time(Time::duration(static_cast<Time::rep>(number())));
  }

  void get(std::string& text, const std::string& before) {
    const std::size_t common = number();
    const std::size_t rest = number();
    text.resize(common + rest);
    std::copy_n(next_, rest, std::copy_n(before.data(), common, text.data()));
    next_ += rest;
  }

  template <class T>
  void get(std::optional<T>& value, const std::optional<T>& /*before*/) {
    if (number() != 0) get(value.emplace(), blank<T>());
  }

  template <class T>
  void get(std::shared_ptr<const T>& value, const std::shared_ptr<const T>& /*before*/) {
    if (number() != 0) value = std::make_shared<const T>(take<T>());
  }

  template <class T>
  void get(std::vector<T>& items, const std::vector<T>& /*before*/) {
    items.resize(number());
    const T* last = &blank<T>();
    for (T& item : items) get(item, *std::exchange(last, &item));
  }

  template <class T, class Less>
  void get(std::map<std::string, T, Less>& entries,
           const std::map<std::string, T, Less>& /*before*/) {
    const auto* last = &blank<std::pair<const std::string, T>>();
    for (auto left = number(); left > 0; --left) {
      std::string key = take(last->first);
      last = &*entries.emplace_hint(entries.end(), std::move(key), take(last->second));
    }
  }

  void get(Labels& labels, const Labels& /*before*/) {
    const auto word = [this] {
      const std::size_t known = number();
      return known == 0 ? take<std::string>() : Dictionary::ofThisThread().word(known);
    };
    for (auto left = number(); left > 0; --left) {
      std::string key = word();
      labels.emplace_hint(labels.end(), std::move(key), word());
    }
  }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const std::uint64_t byte = *next_++;
      value |= (byte % kMore) << shift;
      if (byte < kMore) return value;
    }
  }

  const std::uint8_t* next_;
};

}  // namespace

template <Numerous T>
Packed<T>::Packed(const T& object) {
  Packer packer;
  packer.put(object, blank<T>());
  bytes_ = packer.bytes;  // A copy has no spare room.
}

template <Numerous T>
T Packed<T>::unpack() const {
  return Unpacker(bytes_).take<T>();
}

template <Numerous T>
Meta Packed<T>::meta() const {
  static_assert(std::is_same_v<boost::pfr::tuple_element_t<0, T>, Meta>);
  return Unpacker(bytes_).take<Meta>();
}

template class Packed<Node>;
template class Packed<NodeReport>;
template class Packed<GpuNode>;
template class Packed<Pod>;
template class Packed<Remediation>;
template class Packed<JobRecord>;

}  // namespace farrier::controller

namespace farrier {

template <>
controller::Packed<Node> fromJson(JsonView json) {
  return controller::Packed(fromJson<Node>(json));
}

template <>
controller::Packed<NodeReport> fromJson(JsonView json) {
  return controller::Packed(controller::withinLimits(fromJson<NodeReport>(json)));
}

template <>
controller::Packed<GpuNode> fromJson(JsonView json) {
  return controller::Packed(fromJson<GpuNode>(json));
}

template <>
controller::Packed<Pod> fromJson(JsonView json) {
  return controller::Packed(fromJson<Pod>(json));
}

template <>
controller::Packed<Remediation> fromJson(JsonView json) {
  return controller::Packed(fromJson<Remediation>(json));
}

template <>
controller::Packed<JobRecord> fromJson(JsonView json) {
  return controller::Packed(fromJson<JobRecord>(json));
}

}  // namespace farrier
