"use strict";
const POLL_MS = 500, TIMEOUT_MS = 3000, HISTORY_MS = 60000;
// The receive and transmit counters that do not stand for a lost frame.
const TRAFFIC = /_(frames|bytes|verified_by_chip|large_sends)$/;

const byId = id => document.getElementById(id);
const show = (id, text) => { byId(id).textContent = text; };
const count = number => Math.round(number).toLocaleString("en-US");

let latest = null, answeredAt = null, samples = [];

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function shape(tag, attributes, text = "") {
  const node = document.createElementNS(byId("plot").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

function bitRate(bits) {
  const step = [999.5, 999.5e3, 999.5e6].filter(limit => bits >= limit).length;
  return `${Number((bits / 1000 ** step).toPrecision(3))} ${["", "k", "M", "G"][step]}bit/s`;
}

function duration(ms) {
  const days = Math.floor(ms / 864e5);
  return (days ? `${days} d ` : "") + new Date(ms).toISOString().slice(11, 19);
}

function showInterface(stats) {
  const { link } = stats;
  document.title = `barewire ${stats.chip}`;
  show("chip", stats.chip);
  show("link", link ? `${link.mbps} Mbit/s, ${link.duplex} duplex` : "down");
  show("ipv4", `${stats.ipv4 ?? "no lease"} (${stats.dhcp ? "DHCP" : "static"})`);
  show("gateway", stats.gateway ?? "none");
  show("ipv6", stats.ipv6 ?? "none below MTU 1280");
  show("mac", stats.mac);
  show("mtu", stats.mtu);
  show("board", `${stats.board}, ${stats.mode} mode`);
  show("uptime", duration(stats.uptime_ms));
}

function showDiagnosis({ diagnosis, uptime_ms }) {
  byId("diagnosis").hidden = !diagnosis;
  if (!diagnosis) return;
  const { limit, finding, at_ms, remedies, warning } = diagnosis;
  show("limit", limit === "nothing" ? "no limit reached" : `limited by the ${limit.replaceAll("_", " ")}`);
  show("finding", finding);
  show("seen", at_ms === null ? "" : `Last seen ${count((uptime_ms - at_ms) / 1000)} s ago.`);
  byId("remedies").replaceChildren(...remedies.map(remedy => element("li", remedy)));
  byId("warning").hidden = !warning;
  show("warning", warning ?? "");
}

function showServices(services) {
  const byPort = Object.entries(services).sort(([, a], [, b]) => a.port - b.port);
  byId("services").replaceChildren(...byPort.map(([name, service]) => {
    const row = element("tr", "");
    const totals = [service.accepted, service.evicted, service.deferred];
    row.append(
      ...[name, service.port, `${service.open} of ${service.limit}`].map(text => element("td", text)),
      ...totals.map(total => element("td", count(total), total ? "" : "zero")));
    return row;
  }));
}

function showCounters({ counters, interrupts }) {
  const row = (label, value, look) => [element("dt", label, look), element("dd", count(value), look)];
  const irq = Object.entries(interrupts).flatMap(([name, value]) => row(name, value, value ? "" : "zero"));
  const lists = { rx: [], tx: [], card: [], irq };
  for (const [name, value] of Object.entries(counters)) {
    const [, side, label] = name.match(/^(?:(rx|tx)_)?(.*)$/);
    const look = !value ? "zero" : side && !TRAFFIC.test(name) ? "loss" : "";
    lists[side ?? "card"].push(...row(label.replaceAll("_", " "), value, look));
  }
  for (const [side, items] of Object.entries(lists)) byId(`${side}-counters`).replaceChildren(...items);
}

function addSample(before, stats) {
  const seconds = (stats.uptime_ms - before.uptime_ms) / 1000;
  // A clock that went back belongs to a server that has restarted.
  if (seconds <= 0) { samples = []; return; }
  const rate = name => (stats.counters[name] - before.counters[name]) / seconds;
  const sample = { at: stats.uptime_ms };
  for (const side of ["rx", "tx"]) {
    sample[side] = 8 * rate(`${side}_bytes`);
    show(`${side}-rate`, bitRate(sample[side]));
    show(`${side}-frame-rate`, `${count(rate(`${side}_frames`))} frames/s`);
  }
  samples = [...samples.filter(({ at }) => sample.at - at <= HISTORY_MS), sample];
}

function drawPlot() {
  const { width, height } = byId("plot").getBoundingClientRect();
  const left = 78, right = width - 2, top = 10, bottom = height - 22;
  const peak = Math.max(4000, ...samples.flatMap(({ rx, tx }) => [rx, tx]));
  const decade = 10 ** Math.floor(Math.log10(peak));
  const ceiling = decade * [1, 2, 3, 4, 6, 8, 10].find(factor => factor * decade >= peak);
  const x = age => right - (right - left) * age / HISTORY_MS;
  const y = bits => bottom - (bottom - top) * bits / ceiling;

  byId("grid").replaceChildren(
    ...[0, 1, 2, 3, 4].map(step => ceiling * step / 4).flatMap(bits => [
      shape("line", { x1: left, x2: right, y1: y(bits), y2: y(bits) }),
      shape("text", { x: left - 8, y: y(bits) + 4, "text-anchor": "end" }, bits ? bitRate(bits) : "0"),
    ]),
    ...[[HISTORY_MS, "start"], [HISTORY_MS / 2, "middle"], [0, "end"]].map(([age, anchor]) =>
      shape("text", { x: x(age), y: height - 4, "text-anchor": anchor }, age ? `${age / 1000} s ago` : "now")));

  const age = sample => samples.at(-1).at - sample.at;
  for (const side of ["rx", "tx"]) {
    const points = samples.map(sample => `${x(age(sample)).toFixed(1)},${y(sample[side]).toFixed(1)}`);
    const line = points.length ? `M${points.join("L")}` : "";
    byId(`${side}-line`).setAttribute("d", line);
    byId(`${side}-area`).setAttribute("d", line && `${line}V${bottom}H${x(age(samples[0]))}Z`);
  }
}

function showState(isLive) {
  byId("state").dataset.state = isLive ? "live" : "lost";
  show("state", isLive ? "Live" : "Not answering");
  byId("alert").hidden = isLive;
  const since = answeredAt ? ` These figures are from ${answeredAt.toLocaleTimeString()}.` : "";
  show("alert", isLive ? "" : `The server has stopped answering.${since} Still trying.`);
}

async function refresh() {
  const stats = await fetch("stats.json", { signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then(response => response.ok ? response.json() : null)
    .catch(() => null);
  setTimeout(refresh, POLL_MS);
  showState(stats !== null);
  if (!stats) return;
  if (latest) addSample(latest, stats);
  latest = stats;
  answeredAt = new Date();
  showInterface(stats);
  showDiagnosis(stats);
  showServices(stats.services);
  showCounters(stats);
  drawPlot();
}

addEventListener("resize", drawPlot);
drawPlot();
refresh();
