"""The process that runs every stage, and what joins the stages of one partition."""
