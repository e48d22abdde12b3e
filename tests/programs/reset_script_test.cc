// The chart's reset command, on a synthetic sysfs and with a stand-in for nvidia-smi.
#include "support/fake_host.h"

namespace farrier::testing {
namespace {

class ResetScript : public ::testing::Test {
 protected:
  io::Exit reset(const std::string& address) const {
    return run({"sh", FARRIER_SOURCE "/deploy/chart/files/reset-gpus.sh", address},
               {{"FARRIER_SYS", host.path / "sys"},
                {"PATH", fmt::format("{}:{}", host.path.string(), io::environment("PATH"))}});
  }
  FakeHost host;
};

TEST_F(ResetScript, AsksAmdgpuToRecoverAndPassesOnItsError) {
  host.write(host.addPci("0000:05:00.0", {}, "amdgpu") / "drm/card3/dev", "");
  host.write("sys/kernel/debug/dri/3/amdgpu_gpu_recover", "0\n");
  EXPECT_EQ(reset("0000:05:00.0").code, 0);
  host.write("sys/kernel/debug/dri/3/amdgpu_gpu_recover", "-22\n");
  const auto exit = reset("0000:05:00.0");
  EXPECT_EQ(exit.code, 1);
  EXPECT_THAT(exit.errors, HasSubstr("amdgpu answered -22"));
}

TEST_F(ResetScript, BindsAnIntelGpuAgainEvenIfItsResetFails) {
  host.write(host.addPci("0000:03:00.0", {}, "xe") / "reset/in-the-way", "");
  host.write("sys/bus/pci/drivers/xe/bind", "");
  EXPECT_NE(reset("0000:03:00.0").code, 0);
  EXPECT_EQ(io::readValue(host.path / "sys/bus/pci/drivers/xe/unbind"), "0000:03:00.0");
  EXPECT_EQ(io::readValue(host.path / "sys/bus/pci/drivers/xe/bind"), "0000:03:00.0");
}

TEST_F(ResetScript, GivesNvidiasToolTheOneGpu) {
  host.addNvidia("0000:3b:00.0");
  std::filesystem::permissions(host.write("nvidia-smi", "#!/bin/sh\necho \"$@\"\n"),
                               std::filesystem::perms::owner_all);
  EXPECT_EQ(reset("0000:3b:00.0").output, "--gpu-reset --id=0000:3b:00.0\n");
}

TEST_F(ResetScript, LeavesAGpuThatAVirtualMachineHas) {
  host.addPci("0000:3b:00.0", {}, "vfio-pci");
  EXPECT_EQ(reset("0000:3b:00.0").code, 1);
}

}  // namespace
}  // namespace farrier::testing
