// Elements and numbers. Text enters the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const product = (numbers) => numbers.reduce((total, number) => total * number, 1);

function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

const formatCount = (count) => count.toLocaleString("en-US");
const countOf = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const formatPercent = (percent) => `${percent.toFixed(1)}%`;
const formatDigits = (number, digits = 3) => String(Number(number.toPrecision(digits)));
const formatSigned = (number, places) => (number < 0 ? "" : "+") + number.toFixed(places);

/** Keeps a small share from looking like none. */
function formatShare(percent) {
  return percent > 0 && percent < 0.001 ? "<0.001%" : `${formatDigits(percent, percent < 10 ? 2 : 3)}%`;
}

function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  const size = bytes / 1024 ** power;
  return `${formatDigits(size, size < 1000 ? 3 : 4)} ${units[power]}`;
}

/** JSON has null for either infinity. */
const getDecibels = (error) => error.sqnr_db ?? (error.exact ? Infinity : -Infinity);

function formatDecibels(decibels, unit = "") {
  if (decibels === Infinity) return "exact";
  return (decibels === -Infinity ? "-inf" : decibels.toFixed(1)) + unit;
}

/** Keeps the end of a long name, which is where exporters' names differ. */
function shorten(name, length) {
  const characters = [...name];
  return characters.length <= length ? name : `…${characters.slice(1 - length).join("")}`;
}
