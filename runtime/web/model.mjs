const alignment = 64;
const pageBytes = 65536;

const countElements = ({ shape }) => shape.reduce((total, size) => total * size, 1);

function check(status) {
  if (status !== 0)
    throw Object.assign(new Error(`${signature.name}: ${statuses[status]}`), { status });
}

class Model {
  #exports;
  #end;
  #arena;
  #state;
  #inputs;
  #outputs;
  #sizes;
  #counts;
  #tokens;

  constructor({ exports }) {
    this.#exports = exports;
    this.#end = exports.__heap_base.value;
    this.#arena = this.#allocate(this.#call("arena_bytes") >>> 0);
    this.#inputs = this.#place(signature.inputs);
    if (!this.#has("step")) {
      this.#outputs = this.#place(signature.outputs);
      this.#sizes = this.#allocate(8 * signature.sizes.length);
      this.#counts = this.#allocate(8 * signature.outputs.length);
      return;
    }
    this.#state = this.#allocate(this.#call("state_bytes") >>> 0);
    this.#tokens = this.#place([{ name: "tokens", array: "BigInt64Array", shape: [signature.context] }]);
    this.#outputs = this.#place([{ array: "Float32Array", shape: signature.outputs[0].shape.slice(-1) }]);
    this.#call("state_reset", this.#state);
  }

  run(inputs, sizes = {}) {
    for (const name of Object.keys(sizes))
      if (!signature.sizes.some((size) => size.name === name))
        throw new RangeError(`there is no size '${name}'`);
    const given = signature.sizes.map(({ name, max }) => sizes[name] ?? max);
    this.#write(this.#inputs, inputs, given);
    const [arena, lists] = [this.#arena, [this.#inputs.list, this.#outputs.list]];
    let counts = [];
    if (this.#has("invoke_sized")) {
      this.#view("BigInt64Array", this.#sizes, given.length).set(given.map(BigInt));
      check(this.#call("invoke_sized", arena, this.#sizes, ...lists, this.#counts));
      counts = Array.from(this.#view("BigInt64Array", this.#counts, signature.outputs.length), Number);
    } else {
      check(this.#call("invoke", arena, ...lists));
    }
    return Object.fromEntries(
      this.#outputs.tensors.map((tensor, i) => [tensor.name, this.#read(tensor, counts[i])]),
    );
  }

  reset(inputs = {}) {
    this.#write(this.#inputs, inputs);
    this.#call("state_reset", this.#state);
    if (this.#has("start")) check(this.#call("start", this.#arena, this.#state, this.#inputs.list));
  }

  step(tokens) {
    const [[ids], [logits]] = [this.#tokens.tensors, this.#outputs.tensors];
    // More tokens than there is room for get a status, before any is read.
    this.#view(ids.array, ids.address, countElements(ids))
      .set(Array.from(tokens, BigInt).slice(0, countElements(ids)));
    check(this.#call("step", this.#arena, this.#state, ids.address, BigInt(tokens.length), logits.address));
    return this.#read(logits);
  }

  #has(suffix) {
    return `${signature.name}_${suffix}` in this.#exports;
  }

  #call(suffix, ...values) {
    return this.#exports[`${signature.name}_${suffix}`](...values);
  }

  #allocate(bytes) {
    const { memory } = this.#exports;
    const address = Math.ceil(this.#end / alignment) * alignment;
    this.#end = address + bytes;
    memory.grow(Math.max(0, Math.ceil((this.#end - memory.buffer.byteLength) / pageBytes)));
    return address;
  }

  #view(array, address, length) {
    return new globalThis[array](this.#exports.memory.buffer, address, length);
  }

  /** Gives each tensor its room, and makes the list of their addresses. */
  #place(described) {
    const tensors = described.map((tensor) => ({
      ...tensor,
      address: this.#allocate(countElements(tensor) * globalThis[tensor.array].BYTES_PER_ELEMENT),
    }));
    const list = this.#allocate(4 * tensors.length);
    this.#view("Uint32Array", list, tensors.length).set(tensors.map(({ address }) => address));
    return { tensors, list };
  }

  #write({ tensors }, values, sizes) {
    for (const tensor of tensors) {
      const array = values[tensor.name];
      if (!(array instanceof globalThis[tensor.array]))
        throw new TypeError(`input '${tensor.name}' must be a ${tensor.array}`);
      const shape = tensor.shape.map((bound, axis) => sizes?.[tensor.axes[axis]] ?? bound);
      if (array.length !== countElements({ shape }) || array.length > countElements(tensor))
        throw new RangeError(`input '${tensor.name}' has ${array.length} elements, but its shape is [${shape}]`);
      this.#view(tensor.array, tensor.address, array.length).set(array);
    }
  }

  #read(tensor, length = countElements(tensor)) {
    return this.#view(tensor.array, tensor.address, length).slice();
  }
}

async function readBytes(source) {
  if (typeof source !== "string" && !(source instanceof URL)) return source;
  if (String(source).startsWith("file:")) {
    // A bundler would look for a module that is named outright.
    const files = "node:fs/promises";
    return (await import(files)).readFile(new URL(source));
  }
  const response = await fetch(source);
  if (!response.ok) throw new Error(`cannot fetch ${source}: ${response.status}`);
  return response.arrayBuffer();
}

export async function load(source = new URL(`${signature.name}.wasm`, import.meta.url)) {
  return new Model((await WebAssembly.instantiate(await readBytes(source))).instance);
}
