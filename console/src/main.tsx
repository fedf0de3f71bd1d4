import { createRoot } from "react-dom/client";

import { App } from "./shell/App";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/content.css";
import "./styles/tables.css";
import "./styles/charts.css";
import "./styles/overlays.css";

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
