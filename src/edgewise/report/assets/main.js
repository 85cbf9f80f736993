// Builds the page. Python joins these modules into one scope, so top-level names must differ.
import { addAbout } from "./about.js";
import { showAnswer } from "./answer.js";
import { addAssociations } from "./associations.js";
import { setUpExplorer } from "./explorer.js";
import { addFit } from "./fit.js";
import { setUpKeyboard } from "./keyboard.js";
import { addFactors, addHotspots } from "./loci.js";
import { addDirections, addModules } from "./modules.js";
import { addPositions } from "./positions.js";
import { setUpScrolling } from "./scrolling.js";
import { setUpSearch } from "./search.js";
import { addEdgeTable } from "./table.js";

showAnswer();
addAssociations();
addEdgeTable();
addHotspots();
addFactors();
addModules();
addDirections();
addPositions();
addFit();
addAbout();
setUpExplorer();
setUpSearch();
setUpKeyboard();
setUpScrolling();
document.body.dataset.ready = "true";
