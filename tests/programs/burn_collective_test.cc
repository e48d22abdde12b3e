// Members of one collective as separate programs, on the stand-ins for CUDA, HIP and NCCL.

#include <csignal>

#include "programs/burning.h"
#include "support/fake_host.h"

namespace farrier::testing {
namespace {

class BurnCollective : public Burning {
 protected:
  BurnCollective() {
    environment = {{"LD_LIBRARY_PATH", dir.path},
                   {"TMPDIR", dir.path},
                   {"OCL_ICD_VENDORS", dir.path},
                   {"NCCL_SOCKET_IFNAME", "lo"}};
    for (const char* vendor : {"CUDA", "NVIDIA", "HIP", "ROCR"})
      environment[fmt::format("{}_VISIBLE_DEVICES", vendor)] = "";
    usualFlags = {"--host-root",      host.path, "--recipe=collective",
                  "--peer=127.0.0.1", "--port",  port};
    environment["FAKE_GPUS"] = "hip";
    for (const char* name :
         {"libamdhip64.so.6", "libhiprtc.so.6", "libhipblas.so.2", "libhipblaslt.so.0"})
      std::filesystem::create_symlink(program("../lib/libfake_gpus.so"), dir.path / name);
    std::filesystem::create_symlink(program("../lib/libfake_nccl.so"), dir.path / "librccl.so.1");
  }

  io::Child startMember(std::vector<std::string> flags) {
    return must(
        io::Child::start(command(std::move(flags)), dir.path / fmt::format("other-{}", ++others_)));
  }
  /// Each path, with its verdict.
  std::vector<std::string> paths() const {
    std::vector<std::string> all;
    all.reserve(report.gpus.size());
    for (const GpuVerdict& path : report.gpus)
      all.push_back(fmt::format("{} {}", path.id, nameOf(path.verdict)));
    return all;
  }

  FakeHost host;
  std::string port = std::to_string(freePort());

 private:
  int others_ = 0;
};

TEST_F(BurnCollective, ThreeMembersMeetInAnyOrderAndSumOnEveryPath) {
  io::Child last = startMember({"--members=3", "--member=2"});
  io::Child first = startMember({"--members=3", "--member=0"});
  burn({"--members=3", "--member=1"});
  EXPECT_THAT(paths(), ElementsAre("local Passed", "rail 0 Passed", "rail 1 Passed",
                                   "rail 2 Passed", "all Passed"));
  EXPECT_GT(result(4, "all-reduce").speed, 0);
  eventually("the others", [&] { return first.exitCode() == 0 && last.exitCode() == 0; });
}

TEST_F(BurnCollective, OneNodeSumsAmongItsOwnGpus) {
  burn({});
  EXPECT_THAT(paths(), ElementsAre("local Passed"));
}

TEST_F(BurnCollective, OneWrongBitFails) {
  const io::Child other = startMember({"--members=2", "--member=0"});
  environment["FAKE_NCCL_TROUBLE"] = "wrong";
  burn({"--members=2", "--member=1"});
  EXPECT_THAT(paths(),
              ElementsAre("local Passed", "rail 0 Failed", "rail 1 Failed", "rail 2 Failed"));
  EXPECT_THAT(report.gpus.at(1).message, HasSubstr("4 of the sums were wrong"));
}

TEST_F(BurnCollective, ARankThatHangsEndsTheOthersAtTheirDeadline) {
  environment["FAKE_NCCL_TROUBLE"] = "hang";
  const io::Child other = startMember({"--members=2", "--member=0"});
  environment.erase("FAKE_NCCL_TROUBLE");
  burn({"--members=2", "--member=1", "--hang-timeout=5s"});
  EXPECT_THAT(paths(),
              ElementsAre("local Passed", "rail 0 Failed", "rail 1 Failed", "rail 2 Failed"));
}

TEST_F(BurnCollective, AMemberOfAnotherCollectiveOrWithOtherGpusIsRefused) {
  const io::Child other = startMember({"--members=2", "--member=0", "--meeting=ours"});
  burn({"--members=2", "--member=1", "--meeting=theirs"});
  EXPECT_EQ(report.verdict, Verdict::Inconclusive);
  EXPECT_THAT(report.message, HasSubstr("another collective meets there"));
  burn({"--members=2", "--member=1", "--meeting=ours", "--gpu=0000:1b:00.0"});
  EXPECT_THAT(report.message, HasSubstr("it has 3 GPUs"));
}

TEST_F(BurnCollective, RdmaPortsThatItCannotUseAreNoPassOverTcp) {
  host.write("sys/class/infiniband/mlx5_0/fw_ver", "28.39\n");
  burn({"--members=2", "--member=1"});
  EXPECT_EQ(report.verdict, Verdict::Inconclusive);
  EXPECT_THAT(report.message, HasSubstr("no /dev/infiniband"));
  environment["NCCL_NET"] = "Socket";
  const io::Child other = startMember({"--members=2", "--member=0"});
  burn({"--members=2", "--member=1"});
  EXPECT_EQ(report.verdict, Verdict::Passed);
}

TEST_F(BurnCollective, WithoutTheLibraryOrWhenStoppedItBlamesNothing) {
  io::Child alone = startUntil({"--members=2", "--member=0"}, "waiting for the other members");
  alone.stop(SIGTERM);
  awaitEnd(alone);
  EXPECT_EQ(report.verdict, Verdict::Inconclusive);
  std::filesystem::remove(dir.path / "librccl.so.1");
  burn({"--members=2", "--member=1"});
  EXPECT_EQ(report.verdict, Verdict::Inconclusive);
  EXPECT_THAT(report.message, HasSubstr("librccl.so.1"));
}

}  // namespace
}  // namespace farrier::testing
