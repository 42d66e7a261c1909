"""What do I have, and what is missing?"""

import streamlit as st

from vlnviz.session.inventory import agent_findings, data_findings
from vlnviz.ui import data, imports
from vlnviz.ui.explorer import current_folder

folder = current_folder()
data.folder_line(folder)
files, agents, results = st.tabs(["Files", "Agents", "Your result files"])
with files:
    data.findings_table(data_findings(folder), "Part", "What it unlocks")
with agents:
    data.findings_table(agent_findings(folder), "Agent", "Kind")
with results:
    imports.import_form(folder)
    imports.imported_list(folder)
