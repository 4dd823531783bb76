// Serves the requests of Protocol.h for model.wasm, in Node. A function's
// address is its place in the module's table.

import { readFileSync, readSync, writeSync } from "node:fs";

const [Write, Read, Fill, Call, Resume, LookUp, Allocate] = Array(7).keys();
const [Returned, Observed] = Array(2).keys();
const pageBytes = 65536;

const instantiate = (bytes, imports) =>
  new WebAssembly.Instance(new WebAssembly.Module(bytes), imports).exports;

const model = instantiate(readFileSync(new URL("model.wasm", import.meta.url)));
const { memory, __indirect_function_table: table } = model;
const names = new Map();

// Only a module's own export may go in a table, so this one passes a function
// of three int32s through: its header, type, import and export.
const passThrough = Uint8Array.of(
  0, 97, 115, 109, 1, 0, 0, 0,
  1, 7, 1, 96, 3, 127, 127, 127, 0,
  2, 7, 1, 1, 102, 1, 102, 0, 0,
  7, 5, 1, 1, 102, 0, 0,
);

function observe(_context, kernel, result) {
  report(Observed, kernel, result >>> 0);
  serve();
}

const functions = { ...model, harnessObserve: instantiate(passThrough, { f: { f: observe } }).f };

function transfer(move, stream, view) {
  for (let done = 0; done < view.byteLength; ) {
    const moved = move(stream, view, done, view.byteLength - done);
    if (moved === 0) process.exit();
    done += moved;
  }
  return view;
}

const receive = (view) => transfer(readSync, 0, view);
const send = (view) => transfer(writeSync, 1, view);
const report = (...fields) => send(BigInt64Array.from(fields, BigInt));

function lookUp(name) {
  if (!(name in functions)) return 0;
  const address = table.grow(1, functions[name]);
  names.set(address, name);
  return address;
}

function call(address, words) {
  // A count of tokens is an int64, which comes as two words.
  if (names.get(address).endsWith("_step_all")) words.splice(3, 2, BigInt(words[3]));
  return table.get(address)(...words) ?? 0;
}

function serve() {
  for (;;) {
    const [command, address, bytes, ...words] = Array.from(receive(new BigUint64Array(10)), Number);
    const getBytes = () => new Uint8Array(memory.buffer, address, bytes);
    if (command === Write) receive(getBytes());
    if (command === Read) send(getBytes());
    if (command === Fill) new Uint32Array(memory.buffer, address, bytes >>> 2).fill(words[0]);
    if (command === Call) report(Returned, call(address, words), 0);
    if (command === LookUp) report(Returned, lookUp(receive(Buffer.alloc(bytes)).toString().slice(0, -1)), 0);
    if (command === Allocate) report(Returned, pageBytes * memory.grow(Math.ceil(bytes / pageBytes)), 0);
    if (command === Resume) return;
  }
}

serve();
