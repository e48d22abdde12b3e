// On synthetic trees: no public capture of fdinfo or dmem was found.

#include "host/memory/cgroup.h"
#include "host/memory/fdinfo.h"
#include "unit/host/sampling.h"

namespace farrier::testing {
namespace {

using Holders = Sampling;
constexpr double kMebibyte = 0x1p20;

TEST_F(Holders, ASharedClientIsCountedOnceInWhicheverUnit) {
  host.addXe(kGpu);
  for (const int pid : {10, 11, 12})
    host.addClient(pid, FakeHost::xeClient(kGpu, 1, "1536 KiB", "192 KiB"));
  ASSERT_THAT(sample().holders, SizeIs(1));
  EXPECT_EQ(sample().holders[0].vramBytes, 1.5 * kMebibyte);
  std::filesystem::remove_all(host.path / "proc/10");
  host.write("proc/11/fdinfo/5", FakeHost::xeClient(kGpu, 1, "2 MiB", "300 MiB"));
  ASSERT_THAT(sample().holders, SizeIs(1));
  EXPECT_EQ(sample().holders[0].spilledBytes, 300 * kMebibyte);
}

TEST_F(Holders, ANewProcessIsFoundAtOnceAndAnOldOneInItsTurn) {
  host.addXe(kGpu);
  for (int pid = 100; pid < 1100; ++pid)
    std::filesystem::create_directory(host.path / "proc" / std::to_string(pid));
  sample();
  host.addClient(5000, FakeHost::xeClient(kGpu, 1, "1 MiB", "0"));
  host.addClient(1000, FakeHost::xeClient(kGpu, 2, "1 MiB", "0"));
  EXPECT_THAT(sample().holders, SizeIs(1));
  EXPECT_THAT(sample(2).holders, SizeIs(2));
  EXPECT_THAT(sample(20).holders, SizeIs(2));
  for (const int pid : {100, 400, 700})
    host.addClient(pid, FakeHost::xeClient(kGpu, pid, "1 MiB", "0"));
  sampler.searchEveryProcess();
  EXPECT_THAT(sample().holders, SizeIs(5)) << "a reset cannot wait for their turns";
}

TEST_F(Holders, APodsChargeIsItsOwnFolderAndGivesAnIntelGpuItsMemory) {
  host.addXe(kGpu);
  const std::string pod =
      "kubepods.slice/kubepods-burstable.slice/"
      "kubepods-burstable-pod0a1b2c3d_0000_4000_8000_00000000000e.slice/";
  host.writeAll("sys/fs/cgroup",
                {{"dmem.capacity", "drm/0000:05:00.0/vram0 1000\ndrm/0000:05:00.0/stolen 50"},
                 {"dmem.current", "drm/0000:05:00.0/vram0 700\ndrm/0000:05:00.0/stolen 50"},
                 {pod + "dmem.current", "drm/0000:05:00.0/vram0 600\ndrm/0000:05:00.0/stolen 0"},
                 {pod + "cri-containerd-1.scope/dmem.current", "drm/0000:05:00.0/vram0 600"}});
  EXPECT_EQ(sample().gpus.at(0).memoryUsedBytes, 700);
  EXPECT_THAT(sample().dmem.at(0).bytesByPod, IsEmpty());
  EXPECT_EQ(sample().dmem.at(1).bytesByPod,
            (Readings{{"0a1b2c3d-0000-4000-8000-00000000000e", 600}}));
}

TEST(Fdinfo, ReadsEachDriversKeys) {
  const auto holder = [](std::string_view text) { return host::parseFdinfo(text).value().holder; };
  const auto both = holder(
      "drm-driver:\tamdgpu\ndrm-resident-vram:\t2 MiB\ndrm-memory-vram:\t2048 KiB\ndrm-memory-gtt: "
      "\t9999 KiB\namd-evicted-vram:\t1 KiB\n");
  EXPECT_EQ(both.vramBytes, 2 * kMebibyte);
  EXPECT_EQ(both.spilledBytes, 1024);
  EXPECT_FALSE(holder("drm-driver:\tamdgpu\ndrm-memory-gtt: \t9999 KiB\n").spilledBytes);
  EXPECT_EQ(
      holder(
          "drm-driver:\ti915\ndrm-resident-system0:\t1536\ndrm-resident-stolen-system0:\t1 MiB\n")
          .spilledBytes,
      1536);
  EXPECT_FALSE(host::parseFdinfo("drm-resident-gtt:\t3 parsecs\n"));
}

TEST(Cgroups, GiveThePodUnderEitherDriver) {
  const std::string uid = "0a1b2c3d-0000-4000-8000-00000000000e";
  for (const std::string& path :
       {"0::/kubepods/pod" + uid + "/abc\n", "0::/../../pod" + uid + "\n",
        "0::/kubepods/burstable/pod" + uid + "/c/podffffffff-0000-4000-8000-00000000000e\n",
        std::string(
            "0::/kubelet.slice/kubelet-kubepods-pod0a1b2c3d_0000_4000_8000_00000000000e.slice/"
            "crio-1.scope\n")}) {
    EXPECT_EQ(host::podUidIn(path), uid) << path;
  }
  EXPECT_EQ(host::podUidIn("0::/kubepods/pod0a1b2c3d00004000800000000000000e/c"),
            "0a1b2c3d00004000800000000000000e");
  EXPECT_EQ(host::podUidIn("0::/kubepods/besteffort\n"), "");
}

TEST(Cgroup, ASlurmJobIsKnownOnlyUnderSlurmdsOwnCgroups) {
  EXPECT_EQ(host::slurmJobIn("0::/system.slice/slurmstepd.scope/job_12/step_0/user/task_0\n"),
            "job_12");
  EXPECT_EQ(host::slurmJobIn("1:name=systemd:/x\n7:freezer:/slurm_gpu01/uid_5/job_7/step_batch\n"),
            "job_7");
  EXPECT_EQ(host::slurmJobIn("0::/user.slice/slurm/uid_5/job_7\n"), "");
}

}  // namespace
}  // namespace farrier::testing
