"""Streamlit's command line, without its look-ups of this computer's addresses.

When a page from elsewhere tries to connect, Streamlit asks an outside service for our address, to
see whether the page is ours. No setting turns that off.
"""

from streamlit import net_util
from streamlit.web.cli import main

if __name__ == "__main__":
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    main(prog_name="streamlit")
