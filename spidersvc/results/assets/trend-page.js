// trend.html: draws the runs that the file holds.
import { trendView } from "./trend.js";

const storedRuns = JSON.parse(document.getElementById("runs").textContent);
document.querySelector("main").append(trendView(storedRuns));
