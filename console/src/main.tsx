import { createRoot } from "react-dom/client";

import "./base.css";

const root = document.getElementById("root");
if (root) createRoot(root).render(<h1>Rung</h1>);
