// Runs before Neo4j Browser, and gives it what a sandbox lacks: storage, workers, and the way to the gateway.
// The page puts it into a block, so that none of these names is global.

// A sandbox has no storage. The tab's history stands in for it, so that settings and past queries outlast a reload.
function provideStorage(name, items) {
  const keep = () => {
    const { "neo4j.connections": login, ...others } = items;
    history.replaceState({ ...history.state, [name]: others }, "", location.href);
  };
  const storage = {
    getItem: (key) => items[key] ?? null,
    setItem: (key, value) => { if (items[key] !== String(value)) { items[key] = String(value); keep(); } },
    removeItem: (key) => { delete items[key]; keep(); },
    clear: () => { Object.keys(items).forEach(storage.removeItem); },
    key: (index) => Object.keys(items)[index] ?? null,
    get length() { return Object.keys(items).length; },
  };
  Object.defineProperty(window, name, { value: storage });
}

// Browser dials a host and a port, and behind a proxy the gateway has a path too. Workers run this function as well.
function redirectSockets(url) {
  self.WebSocket = class extends WebSocket {
    constructor() { super(url); }
  };
}

// A sandbox may start a worker only from a script of its own, which may then load any other.
function provideWorkers(socketURL) {
  window.Worker = class extends Worker {
    constructor(url, options) {
      const script = JSON.stringify(new URL(url, document.baseURI));
      const load = options?.type === "module" ? `import ${script}` : `importScripts(${script})`;
      const source = `(${redirectSockets})(${JSON.stringify(socketURL)}); ${load}`;
      super(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), options);
    }
  };
}

// Browser asks the root of its host where Bolt is. Behind a proxy, that root is someone else's.
function answerDiscovery(boltURL) {
  const original = fetch;
  window.fetch = async (url, options) => {
    const isDiscovery = typeof url === "string" && new URL(url, document.baseURI).href === new URL("/", location.href).href;
    return isDiscovery ? Response.json({ bolt_direct: boltURL }) : original(url, options);
  };
}

function start({ socketPath, user, password, firstQuery, title }) {
  const isSecure = location.protocol === "https:";
  const socketURL = (isSecure ? "wss://" : "ws://") + location.host + socketPath;
  const boltURL = `${isSecure ? "bolt+s" : "bolt"}://${location.hostname}:${location.port || (isSecure ? 443 : 80)}`;

  const id = "$$discovery"; // Browser connects at once if it finds a stored connection under this id.
  const connection = { id, host: boltURL, username: user, password, authEnabled: true, authenticationMethod: "NATIVE" };
  provideStorage("sessionStorage", {});
  provideStorage("localStorage", {
    "neo4j.settings": JSON.stringify({ initCmd: firstQuery, allowCrashReports: false, allowUserStats: false }),
    ...history.state?.localStorage,
    "neo4j.connections": JSON.stringify({ allConnectionIds: [id], connectionsById: { [id]: connection } }),
  });
  Object.defineProperty(document, "cookie", { get: () => "", set() {} });

  // Browser would name the tab after the host, which is the same for every snapshot.
  addEventListener("DOMContentLoaded", () => { document.querySelector("title").textContent = title; });
  Object.defineProperty(document, "title", { get: () => title, set() {} });

  redirectSockets(socketURL);
  provideWorkers(socketURL);
  answerDiscovery(boltURL);
}
