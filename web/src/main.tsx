import { render } from "preact";
import "uplot/dist/uPlot.min.css";
import { App } from "./app";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/pages.css";

const root = document.getElementById("app");
// A task of its own, after the one that loads the libraries.
if (root) setTimeout(() => render(<App />, root));
