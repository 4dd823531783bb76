//===- Protocol.h - What the tool and an emulated core say to each other --===//
//
// The core only moves bytes and calls functions; the tool decides where things
// lie. This header is both C and C++, and all our targets are little-endian.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_RUNTIME_DEVICE_PROTOCOL_H
#define PQ_RUNTIME_DEVICE_PROTOCOL_H

#include <stdint.h>

enum DeviceCommand {
  /// `bytes` bytes follow, to be stored at `address`.
  DeviceWrite,
  /// The core answers with the bytes.
  DeviceRead,
  /// Repeats the low 32 bits of the first argument.
  DeviceFill,
  /// Calls the function at `address`, having painted `bytes` of the stack.
  DeviceCall,
  /// Returns from the observer.
  DeviceResume,
  // A harness that loads the library itself also takes these. It answers with
  // DeviceReturned, and an address or 0.
  /// `bytes` bytes follow: the name of a function, with its terminator.
  DeviceLookUp,
  /// Reserves `bytes` bytes, aligned to a page.
  DeviceAllocate,
};

struct DeviceRequest {
  uint64_t command;
  uint64_t address;
  uint64_t bytes;
  uint64_t arguments[7];
};

enum DeviceEventKind {
  /// With the status, and how much of the painted stack was used.
  DeviceReturned,
  /// With the kernel and its result's address. The core then serves requests.
  DeviceObserved,
  /// With the cause and the instruction's address.
  DeviceTrapped,
};

struct DeviceEvent {
  uint64_t kind;
  uint64_t first;
  uint64_t second;
};

/// Memory that the tool shares with its QEMU plugin.
struct InstructionCounter {
  /// The addresses of the code to count.
  uint64_t begin;
  uint64_t end;
  uint64_t count;
  /// The major opcode of the core's Xposit instructions, or 0.
  uint64_t xpositOpcode;
};

#endif // PQ_RUNTIME_DEVICE_PROTOCOL_H
