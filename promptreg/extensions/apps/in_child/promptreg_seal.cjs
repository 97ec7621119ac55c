// Leads each of Node's connections to the proxy, also those of a client that ignores proxies.
// It tells the proxy where each one meant to go: see network/doors.py. NODE_OPTIONS loads it.
"use strict";
const { ChildProcess } = require("child_process");
const dgram = require("dgram");
const fs = require("fs");
const net = require("net");

const [token, proxyPort, ...live] = (process.env.PROMPTREG_DOOR || "").split(" ");
const notes = process.env.PROMPTREG_NOTES;
const HERE = ["localhost", "127.0.0.1", "::1", "0.0.0.0", "::"];
const SEALING = /^PROMPTREG_|_proxy$|_CA_|^SSL_CERT_FILE$|^NODE_OPTIONS$|^PYTHONPATH$/i;

const note = (...words) => fs.appendFileSync(notes, [token, ...words].join(" ") + "\n");
const isLive = (host, port) => live.includes(`${HERE.includes(host) ? "localhost" : host}:${port}`);

function seal() {
  const { connect } = net.Socket.prototype;
  net.Socket.prototype.connect = function (...given) {
    const all = Array.isArray(given[0]) ? given[0] : given;
    const [first, second] = all;
    let options = first;
    if (typeof first !== "object") {
      const host = typeof second === "string" ? second : undefined;
      options = Number.isNaN(Number(first)) ? { path: first } : { port: first, host };
    }
    const [host, port] = [(options.host || "localhost").toLowerCase(), Number(options.port)];
    if (options.path || !Number.isInteger(port) || isLive(host, port)) {
      return connect.apply(this, given);
    }
    const meant = HERE.includes(host) && port === Number(proxyPort) ? [] : [host, port];
    this.prependOnceListener("connect", () => note("connects", this.localPort, ...meant));
    const led = { ...options, host: "127.0.0.1", port: proxyPort, localAddress: undefined };
    return connect.call(this, led, ...all.filter((each) => typeof each === "function"));
  };

  const { listen } = net.Server.prototype;
  net.Server.prototype.listen = function (...given) {
    this.prependOnceListener("listening", () => {
      if (this.address()?.port) note("listens", this.address().port);
    });
    return listen.apply(this, given);
  };

  const { send } = dgram.Socket.prototype;
  dgram.Socket.prototype.send = function (...given) {
    note("uses", "UDP");
    return send.apply(this, given);
  };

  // A program that is given an environment of its own, as an MCP server is, is sealed too.
  const { spawn } = ChildProcess.prototype;
  const handedOn = Object.entries(process.env).filter(([name]) => SEALING.test(name));
  ChildProcess.prototype.spawn = function (options) {
    const has = (name) => options.envPairs.some((pair) => pair.startsWith(`${name}=`));
    const lacking = options.envPairs ? handedOn.filter(([name]) => !has(name)) : [];
    for (const pair of lacking) options.envPairs.push(pair.join("="));
    return spawn.call(this, options);
  };
  note("starts");
}

if (notes) seal();
