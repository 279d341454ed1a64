import { Tab } from "./tab.js";
export class OperatorTab extends Tab { state = {}; constructor(c, e) { super("operator", e); } restore() {} showState() {} async answer() {} }
