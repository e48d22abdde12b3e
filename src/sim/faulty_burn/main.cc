// farrier-burn with faults injected below its tests, as FARRIER_FAULTS says. The verdicts are
// farrier-burn's own.

#include "burn/commands.h"
#include "burn/load/serve.h"
#include "io/guarded.h"
#include "sim/faulty_burn/faulty_device.h"

int main(int argc, char** argv) {
  return farrier::io::guarded(
      [](int count, char** words) {
        farrier::burn::serveIfWorker({words, static_cast<std::size_t>(count)},
                                     farrier::sim::openFaultyDevice);
        return farrier::burn::runProgram(count, words);
      },
      argc, argv);
}
