#include "cache/entry.h"
#include "cache/key.h"

#include <gmock/gmock.h>

using namespace offloadkit;
using testing::IsEmpty;

namespace {

TEST(Codec, ReadsBackWhatItWroteAndNothingElse) {
  const Entry entry{.facts = {{Fact::Kind::Type, "a.h", "file"}}, .stages = 3};
  const std::string bytes = encode(entry, "name");
  const Entry back = decode<Entry>(bytes, "name").value_or(Entry{});
  ASSERT_EQ(back.stages, 3U);
  EXPECT_EQ(back.facts.at(0).name, "a.h");
  EXPECT_FALSE(decode<Entry>(bytes, "another name"));
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 1;
    EXPECT_FALSE(decode<Entry>(damaged, "name"));
    EXPECT_FALSE(decode<Entry>(bytes.substr(0, at), "name"));
  }
}

TEST(Places, CarryDerivedNamesToAnotherRun) {
  Places first("/t/1", "out/a"), second("/t/2", "elsewhere");
  first.add_temporary("/t/1/x-12ab.table");
  second.add_temporary("/t/2/y-34cd.table");
  const std::string text("/t/1/x-12ab_0.bc\0|/t/1/own", 26);
  EXPECT_EQ(second.concrete(first.abstract_text(text)),
            std::string("/t/2/y-34cd_0.bc\0|/t/2/own", 26));
  EXPECT_EQ(second.concrete(first.abstract_argument("-Lout/a/lib")), "-Lelsewhere/lib");
  EXPECT_EQ(first.abstract_argument("out/ab/x.o"), "out/ab/x.o");
  EXPECT_EQ(first.abstract_argument("-DDIR=out/a"), "-DDIR=out/a");
}

class Keys : public testing::Test {
protected:
  Key key(const Arguments &argv, const std::string &cwd = "/p", const Variables &variables = {}) {
    return stage_key(argv, role_of(argv), "", witness, {cwd, Environment(variables), "", "", "/t"});
  }
  Store store{"", 0};
  Witness witness{store};
};

TEST_F(Keys, AreFreeOfTemporaryNamesButNotOfTheirPattern) {
  EXPECT_EQ(key({"ptxas", "/t/a.s", "/t/b.o"}).digest, key({"ptxas", "/t/c.s", "/t/d.o"}).digest);
  EXPECT_NE(key({"ld", "/t/a.o", "/t/a.o"}).digest, key({"ld", "/t/a.o", "/t/b.o"}).digest);
}

TEST_F(Keys, KeepArgumentsApart) {
  EXPECT_NE(key({"ld", "ab", "c"}).digest, key({"ld", "a", "bc"}).digest);
}

TEST_F(Keys, HoldTheWorkingFolderOnlyWithDebugInfo) {
  const auto compile = [&](const std::string &cwd, const std::string &flag) {
    return key({"clang", "-cc1", "-fdebug-compilation-dir=" + cwd, flag}, cwd);
  };
  EXPECT_EQ(compile("/one", "-O2").digest, compile("/two", "-O2").digest);
  EXPECT_THAT(compile("/one", "-O2").spellings.facts, IsEmpty());
  const Key debug = compile("/one", "-debug-info-kind=limited");
  EXPECT_NE(debug.digest, compile("/two", "-debug-info-kind=limited").digest);
  EXPECT_EQ(debug.spellings.facts.at(0).name, "cwd");
}

TEST_F(Keys, HoldTheVariablesThatNoTraceShows) {
  for (const char *name :
       {"LD_LIBRARY_PATH", "LANG", "LANGUAGE", "LC_ALL", "TZ", "IGC_X", "INTEL_X"})
    EXPECT_NE(key({"ld"}, "/p", {{name, "1"}}).digest, key({"ld"}).digest) << name;
  EXPECT_EQ(key({"ld"}, "/p", {{"TERM", "1"}}).digest, key({"ld"}).digest);
}

TEST_F(Keys, FactsThatDisagreeAreDistrusted) {
  Observation seen;
  seen.add({Fact::Kind::Content, "a.h", "1"});
  seen.add({Fact::Kind::Content, "a.h", "2"});
  seen.tidy(witness, {"/"});
  EXPECT_FALSE(seen.complete);
}

} // namespace
