#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "base/text.h"

namespace farrier::testing {

/// Text made of the given pieces and stray bytes, to get past a parser's first check.
inline std::string soupOf(std::vector<std::string> pieces) {
  const auto stray = rc::gen::resize(3, rc::gen::arbitrary<std::string>());
  const auto piece =
      rc::gen::weightedOneOf<std::string>({{5, rc::gen::elementOf(std::move(pieces))}, {1, stray}});
  return join(*rc::gen::container<std::vector<std::string>>(piece), "");
}

/// Checks a property on 300 inputs from a fixed seed.
template <class Property>
void forAll(Property&& property) {
  rc::detail::TestParams params;
  params.seed = 20260301;
  params.maxSuccess = 300;
  rc::detail::TestListenerAdapter quiet;
  const auto result = rc::detail::checkTestable(std::forward<Property>(property),
                                                rc::detail::TestMetadata(), params, quiet);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << report.str();
}

}  // namespace farrier::testing
