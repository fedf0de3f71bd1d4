// One process for every file, so that they share the browser and the servers.
import "./first_run.js";
import "./boards.js";
import "./players.js";
import "./queues.js";
import "./keys.js";
import "./history.js";
import "./access.js";
import "./shell.js";
