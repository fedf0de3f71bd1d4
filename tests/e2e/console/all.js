// One process for every file, so that they share the browser and the servers.
import "./overview.js";
import "./boards.js";
import "./players.js";
import "./queues.js";
import "./keys.js";
import "./access.js";
import "./history.js";
import "./shell.js";
