"""The settings of the commands. A flag goes before the environment, and that before the config file.

arguments.py    `Command`, and `Arguments`, the struct that a command's own settings extend
shared.py       the settings that several families of commands take
loading.py      combines the three sources into a command's struct
file.py         reads and checks the config file
site_tables.py  reads the config file's [sites] tables
headers.py      checks the headers and cookies of a login
seed_login.py   makes logins for the seeds' hosts from --header and --cookies
proxy.py        checks the address of a proxy
times.py        reads the times that options such as --since take
operator.py     builds the operator's options and secrets from the settings

`schemas/settings.py` says how to declare a setting. `--help` imports the first two files, so they must
import nothing slow.
"""
