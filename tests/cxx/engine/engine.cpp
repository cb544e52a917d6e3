#include "engine/engine.h"

#include <gtest/gtest.h>

using namespace offloadkit;

namespace {

constexpr uint64_t mebibyte = 1 << 20, gibibyte = 1 << 30;

TEST(Sizes, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(llvm::cantFail(parse_size("500M")), 500 * mebibyte);
  EXPECT_EQ(llvm::cantFail(parse_size(" 1.5 gib ")), 1536 * mebibyte);
  EXPECT_EQ(llvm::cantFail(parse_size("2GB")), 2 * gibibyte);
  EXPECT_EQ(llvm::cantFail(parse_size("0")), 0U);
  for (const char *text : {"", "G", "-1G", "1,5G", "1.2.3", "5X", "9999999T", "1MM"})
    EXPECT_TRUE(llvm::errorToBool(parse_size(text).takeError())) << text;
}

TEST(History, DeviceStagesStartCautiouslyAndWidenOnceSeen) {
  Engine engine({.cache = false});
  const Arguments release{"ptxas", "-O2"}, debug{"ptxas", "-g"};
  const auto claim = [&](const Arguments &argv) {
    return engine.history.claim("new", argv, role_of(argv), 4 * gibibyte);
  };
  EXPECT_GT(2 * claim(release), 4 * gibibyte);
  engine.history.note("old", {.places = {"", ""}}, release, role_of(release),
                      {{.peak_memory = 100 * mebibyte}});
  EXPECT_EQ(claim(release), 125 * mebibyte);
  EXPECT_GT(2 * claim(debug), 4 * gibibyte);
}

} // namespace
