#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

namespace farrier::testing {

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
